"""Miniatures, by their picture's fingerprint. They outlast the file, so that its next version can be recognised."""

import sqlite3
from collections.abc import Mapping

from fundus_viewer.photos.miniatures import Miniature


def read_miniature(db: sqlite3.Connection, fingerprint: str) -> Miniature | None:
    found = db.execute("SELECT width, height, cells FROM miniatures WHERE fingerprint = ?", [fingerprint]).fetchone()
    return Miniature(*found) if found else None


def read_miniatures(db: sqlite3.Connection) -> dict[str, Miniature]:
    found = db.execute("SELECT fingerprint, width, height, cells FROM miniatures")
    return {fingerprint: Miniature(*cells) for fingerprint, *cells in found}


def add_miniatures(db: sqlite3.Connection, miniatures: Mapping[str, Miniature]) -> None:
    rows = ((fingerprint, *miniature) for fingerprint, miniature in miniatures.items())
    db.executemany("INSERT OR IGNORE INTO miniatures (fingerprint, width, height, cells) VALUES (?, ?, ?, ?)", rows)
