"""The list of eyes, on the left."""
