"""The photo with its marks, in the middle."""
