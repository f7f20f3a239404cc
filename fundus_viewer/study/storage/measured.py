"""The cache of what derives from marks: an entry's summary, and a revision's measurements.

Each value is stored with the definition that made it, and one of another definition counts as absent.
"""

import sqlite3
import zlib
from collections.abc import Iterable

from fundus_viewer.anatomy import measures
from fundus_viewer.anatomy.measures import Measurements
from fundus_viewer.study.entries import Summary
from fundus_viewer.study.storage.encoding import encode

# A new field makes a new definition by itself.
DEFINITION = zlib.crc32(repr((measures.DEFINITION, Measurements._fields, Summary.__struct_fields__)).encode())


def joined_to(table: str) -> str:
    """For a query's FROM. `measured.record` is then NULL where nothing valid is cached."""
    return f"{table} LEFT JOIN measured ON owner = {table}.id AND measured.definition = {DEFINITION}"


def remember(db: sqlite3.Connection, values: Iterable[tuple[str, Summary | Measurements | None]]) -> None:
    """Each value comes with its owner: the id of its entry or revision."""
    rows = ((owner, DEFINITION, encode(value)) for owner, value in values)
    db.executemany("REPLACE INTO measured (owner, definition, record) VALUES (?, ?, ?)", rows)


def forget(db: sqlite3.Connection, owner: str) -> None:
    db.execute("DELETE FROM measured WHERE owner = ?", [owner])
