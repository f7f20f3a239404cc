"""Immutable marks, edits and measurements: plain geometry."""
