"""A study: its photos, what models and people made of them, and the rules that put those together."""
