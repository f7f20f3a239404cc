"""The SQLite study: photos, analyses and append-only revisions."""
