"""From a file to upright RGB pixels, its field of view and its metadata."""
