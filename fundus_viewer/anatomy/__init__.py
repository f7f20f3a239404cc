"""Immutable outlines, edits and measurements: plain geometry."""
