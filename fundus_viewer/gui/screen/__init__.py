"""The grading screen, which puts the list, the photo and the panel side by side."""
