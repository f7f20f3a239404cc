"""The window, in folders named for what the user sees. It mirrors `review`, and has no rules of its own."""
