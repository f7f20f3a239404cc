"""The cache of what derives from marks: an entry's summary, and a revision's measurements.

Each value is stored with the definition that made it, and one of another definition counts as absent.
"""

import sqlite3
import zlib
from collections.abc import Iterable

import msgspec

from fundus_viewer.anatomy import measures
from fundus_viewer.anatomy.measures import Measurements
from fundus_viewer.anatomy.summary import Summary

# A new field makes a new definition by itself.
DEFINITION = zlib.crc32(repr((measures.DEFINITION, Measurements._fields, Summary.__struct_fields__)).encode())

SUMMARY, MEASUREMENTS = msgspec.msgpack.Decoder(Summary), msgspec.msgpack.Decoder(Measurements)


def recall[Value](record: bytes | None, decoder: msgspec.msgpack.Decoder[Value]) -> Value | None:
    """A garbled record is only a miss."""
    try:
        return decoder.decode(record) if record else None
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
        return None


def joined_to(table: str) -> str:
    """For a query's FROM. `measured.record` is then NULL where nothing valid is cached."""
    return f"{table} LEFT JOIN measured ON owner = {table}.id AND measured.definition = {DEFINITION}"


def remember(db: sqlite3.Connection, values: Iterable[tuple[str, Summary | Measurements | None]]) -> None:
    """Each value comes with its owner: the id of its entry or revision."""
    rows = ((owner, DEFINITION, msgspec.msgpack.encode(value)) for owner, value in values)
    db.executemany("REPLACE INTO measured (owner, definition, record) VALUES (?, ?, ?)", rows)


def forget(db: sqlite3.Connection, owner: str) -> None:
    db.execute("DELETE FROM measured WHERE owner = ?", [owner])
