"""Reading and writing entries and their analyses."""

import sqlite3
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.photos.photo import Metadata
from fundus_viewer.study.entries import NO_SUMMARY, Entry
from fundus_viewer.study.storage import measured
from fundus_viewer.study.storage.database import single_value
from fundus_viewer.study.storage.encoding import decode, encode

_PLAIN_COLUMNS = [name for name in Entry.__struct_fields__ if name not in ("metadata", "summary", "home")]
_INSERT = f"""INSERT OR IGNORE INTO entries ({", ".join(_PLAIN_COLUMNS)}, metadata)
    VALUES ({", ".join(f":{name}" for name in _PLAIN_COLUMNS)}, :metadata)"""
# Patching the metadata keeps the fields that a later version has added to it.
_UPDATE = f"""UPDATE OR IGNORE entries
    SET {", ".join(f"{name} = :{name}" for name in _PLAIN_COLUMNS)}, metadata = json_patch(metadata, :metadata)
    WHERE id = :id"""


def read_entries(
    db: sqlite3.Connection, condition: str = "TRUE", *parameters: object, limit: int = -1, home: str = ""
) -> list[Entry]:
    query = f"SELECT entries.*, record AS summary FROM {measured.joined_to('entries')} WHERE {condition} LIMIT {limit}"
    found = db.execute(query, parameters)
    found.row_factory = sqlite3.Row
    return [
        Entry(
            id=cells["id"],
            path=cells["path"],
            part=cells["part"],
            size=cells["size"],
            mtime_ns=cells["mtime_ns"],
            missing=bool(cells["missing"]),
            fingerprint=cells["fingerprint"],
            width=cells["width"],
            height=cells["height"],
            metadata=decode(cells["metadata"], Metadata),
            error=cells["error"],
            tried=cells["tried"],
            model=cells["model"],
            summary=_summary(db, cells["id"], cells["summary"]) if cells["model"] else NO_SUMMARY,
            home=home,
        )
        for cells in found.fetchall()
    ]


def add_entries(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """One whose id or file is taken is left out: a second process got there first."""
    db.executemany(_INSERT, map(_cells, entries))


def write_entries(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Update or add entries. One that would take another's file is left out."""
    for entry in entries:
        if not db.execute(_UPDATE, _cells(entry)).rowcount:
            add_entries(db, [entry])


def remove_if_untouched(db: sqlite3.Connection, entry_id: str) -> None:
    if not single_value(db, "SELECT 1 FROM revisions WHERE entry = ?", entry_id):
        db.execute("DELETE FROM entries WHERE id = ?", [entry_id])
        db.execute("DELETE FROM analyses WHERE entry = ?", [entry_id])
        measured.forget(db, entry_id)


def read_analysis(db: sqlite3.Connection, entry_id: str) -> Analysis | None:
    query = "SELECT record FROM analyses JOIN entries ON entry = id WHERE entry = ? AND model != ''"
    record = single_value(db, query, entry_id)
    return decode(record, Analysis) if isinstance(record, bytes) else None


def write_analysis(db: sqlite3.Connection, entry_id: str, record: bytes, summary: Summary | None) -> None:
    db.execute("REPLACE INTO analyses (entry, record) VALUES (?, ?)", [entry_id, record])
    if summary:
        measured.remember(db, [(entry_id, summary)])
    else:
        measured.forget(db, entry_id)


def cache_summaries(db: sqlite3.Connection, entry_ids: Iterable[str]) -> None:
    measured.remember(db, [(entry_id, _summary(db, entry_id, None)) for entry_id in entry_ids])


def without_cached_summary(db: sqlite3.Connection) -> list[str]:
    query = f"SELECT id FROM {measured.joined_to('entries')} WHERE model != '' AND measured.owner IS NULL"
    return [entry_id for (entry_id,) in db.execute(query)]


def _summary(db: sqlite3.Connection, entry_id: str, cached: bytes | None) -> Summary:
    if summary := measured.recall(cached, measured.SUMMARY):
        return summary
    analysis = read_analysis(db, entry_id)
    return Summary.of(analysis) if analysis else NO_SUMMARY


def _cells(entry: Entry) -> dict[str, Any]:
    return asdict(entry) | {"metadata": encode(entry.metadata).decode()}
