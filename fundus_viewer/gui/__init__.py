"""Widgets, painting and worker threads."""
