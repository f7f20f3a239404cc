"""The current eye's numbers and findings, on the right."""
