"""Outlines that were drawn elsewhere. `files.py` reads a file of any kind; `labels.py` has the words for parts."""
