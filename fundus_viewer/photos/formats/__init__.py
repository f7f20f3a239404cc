"""One file format to a module. `reading.py` tells them apart, and imports a rare one only when it meets it.

Each format has one decoder, named here, so that a fingerprint never depends on which others are installed.
"""
