"""From format 1, which release 0.3.0 wrote, to today's. No other module knows format 1."""

import base64
import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from mmap import mmap
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Heatmap, Leeway
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.photos.photo import Metadata
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.revisions import Facts, Grading, Picture, Revision, storable_text
from fundus_viewer.study.storage.database import (
    AMONG,
    FORMAT_VERSION,
    StudyUnavailable,
    connect,
    create_schema,
    format_version,
    single_value,
    transaction,
)
from fundus_viewer.study.storage.encoding import Garbled, encode, marks_from_texts, seal, unseal
from fundus_viewer.study.storage.entry_table import add_entries, write_analysis
from fundus_viewer.study.storage.revision_table import add_sealed

_UNCHANGED_TABLES = ("properties", "superseded", "held_out")
_TABLES = ("entries", "analyses", "revisions", *_UNCHANGED_TABLES)
_IMPORTED, _WITHDRAWALS = "imported a mask", ("undid: accepted", "undid: marked ungradable")
_REVISION = re.compile(rb"revision:(?P<checksum>[0-9a-f]{8})(?P<body>\{[ -~]*\}\})")


def is_outdated(path: Path) -> bool:
    with connect(path) as db:
        return format_version(db) < FORMAT_VERSION


def migrate(path: Path, first: Callable[[], object] | None = None) -> None:
    """In place, and in one transaction, so that a kill leaves it undone or done. `first` runs under its lock.

    A window of 0.3.0 that still has the study open can no longer write to it, since the entries have other
    columns. It keeps its edits in the outbox, from where this version takes them.
    """
    with transaction(path) as db:
        if format_version(db) == FORMAT_VERSION:  # another process was quicker
            return
        if first:
            first()
        db.row_factory = sqlite3.Row
        _set_aside(db)
        create_schema(db)
        _fill(db)
        for table in _TABLES:
            db.execute(f"DROP TABLE old_{table}")
    with suppress(StudyUnavailable), connect(path) as db:  # it only gives the old tables' room back
        db.execute("VACUUM")


def has_taken_over(path: Path, subfolder: str) -> bool:
    """Release 0.3.0 joined subfolders' studies unasked, and noted that under a name that no later one uses."""
    query = """SELECT 1 FROM properties WHERE name LIKE 'absorbed %'
        AND EXISTS (SELECT 1 FROM entries WHERE instr(path, ?) = 1)"""
    with connect(path) as db:
        return bool(single_value(db, query, subfolder))


def outdated_outbox(outboxes: Path, study_id: str) -> Path:
    return outboxes / study_id


def in_current_format(sealed: bytes) -> bytes:
    """A revision of any format, from an outbox or a damaged file. One that is garbled stays as it is."""
    revision = _parsed(sealed)
    return seal(revision) if revision else sealed


def find_outdated_revisions(content: mmap) -> Iterator[bytes]:
    """As `find_sealed` does for today's."""
    return (in_current_format(found[0]) for found in _REVISION.finditer(content))


def _set_aside(db: sqlite3.Connection) -> None:
    for part in ("TRIGGER no_update", "TRIGGER no_delete", "INDEX entries_by_path", "INDEX revisions_by_entry"):
        db.execute(f"DROP {part}")
    for table in _TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")


def _fill(db: sqlite3.Connection) -> None:
    for table in _UNCHANGED_TABLES:
        db.execute(f"INSERT INTO {table} SELECT * FROM old_{table}")
    add_entries(db, [_entry(old) for old in db.execute("SELECT * FROM old_entries ORDER BY rowid")])
    for old in db.execute("SELECT entry, CAST(body AS BLOB) AS body FROM old_analyses"):
        try:
            write_analysis(db, old["entry"], encode(_analysis(old["body"])), summary=None)
        except (ValueError, KeyError, TypeError):  # it is garbled, and can be made again
            db.execute("UPDATE entries SET model = '', tried = '' WHERE id = ?", [old["entry"]])
    for old in db.execute("SELECT id, entry, decides, CAST(body AS BLOB) AS body FROM old_revisions ORDER BY rowid"):
        add_sealed(db, old["id"], old["entry"], old["decides"], _with_ancestry(db, old["body"]))
    db.execute("UPDATE entries SET tried = '' WHERE error != '' AND tried != 'none'")  # the error may have been ours


def _with_ancestry(db: sqlite3.Connection, old: bytes) -> bytes:
    """Format 1 says only through a revision's parents which final grading a draft is pending over."""
    if (revision := _parsed(old)) is None:
        return old
    if revision.line != "facts":
        grading = revision.grading
        if grading.status == "draft":
            parents = _migrated(db, revision.parents)
            if revision.action.startswith(_WITHDRAWALS):
                parents = _migrated(db, [grandparent for parent in parents for grandparent in parent.parents])
            grading = grading.following(parent.grading for parent in parents)
        elif grading.is_final and revision.action != "accepted":
            earlier = [parent.grading.in_force for parent in _migrated(db, revision.parents)]
            is_unseen = revision.action == _IMPORTED or any(each.findings_unknown for each in earlier)
            grading = replace(grading, findings_unknown=is_unseen and not any(each.is_examined for each in earlier))
        revision = replace(revision, state=grading)
    return seal(revision)


def _migrated(db: sqlite3.Connection, revision_ids: Sequence[str]) -> list[Revision]:
    revisions = []
    for (sealed,) in db.execute(f"SELECT sealed FROM revisions WHERE id {AMONG}", [json.dumps(revision_ids)]):
        with suppress(Garbled):
            revisions.append(unseal(sealed))
    return revisions


def _parsed(sealed: bytes) -> Revision | None:
    found = _REVISION.fullmatch(sealed)
    if found is None or int(found["checksum"], 16) != zlib.crc32(found["body"]):
        return None
    return _revision(json.loads(found["body"]))


def _entry(old: sqlite3.Row) -> Entry:
    same = ("id", "path", "part", "size", "mtime_ns", "missing", "fingerprint", "width", "height", "error", "tried")
    metadata = Metadata(
        patient=old["file_patient"], eye=old["file_eye"], visit=old["file_visit"], mm_per_pixel=old["mm_per_pixel"]
    )
    return Entry(metadata=metadata, model=old["model"], **{name: old[name] for name in same})


def _marks(text: str) -> Marks | None:
    if not text:
        return None
    disc, cup = text.split(" ")
    return marks_from_texts({"disc": disc, "cup": cup} if cup else {"disc": disc})


def _analysis(text: str | bytes) -> Analysis:
    old = json.loads(text)
    heatmap = None
    if old["heatmap"]:
        cells, rows, box = old["heatmap"]
        heatmap = Heatmap(box=Box(*box), rows=rows, cells=base64.b64decode(cells))
    leeways = {"disc": old["disc_leeway"], "cup": old["cup_leeway"]}
    return Analysis(
        region=Box(*old["region"]),
        marks=_marks(old["outlines"]),
        remarks=tuple(old["remarks"]),
        leeways={name: Leeway(half_floats=base64.b64decode(text)) for name, text in leeways.items() if text},
        heatmap=heatmap,
        **{name: old[name] for name in ("model", "reason", "stretch", "tilt_probability", "eye", "doubt")},
    )


def _revision(old: dict[str, Any]) -> Revision:
    path, part, fingerprint, width, height = old["picture"]
    return Revision(
        picture=Picture(path=path, part=part, fingerprint=fingerprint, width=width, height=height),
        parents=tuple(old["parents"]),
        grader=storable_text(old["grader"]),
        action=storable_text(old["action"]),
        state=Facts(**old["state"]) if old["line"] == "facts" else _grading(old["state"]),
        **{name: old[name] for name in ("id", "entry", "line", "depth", "time")},
    )


def _grading(old: dict[str, Any]) -> Grading:
    marks, stretch = _marks(old["drawn"]), 1.0
    if marks:  # the stretch was not stored, but the area with the stretch undone was
        _disc_height, disc_area, *_ = old["shape"]
        stretch = marks.disc.area / disc_area
    same = ("status", "reason", "model", "in_grid", "tilted", "eye", "disc_size", "flagged")
    return Grading(
        marks=marks,
        stretch=round(stretch, 12),  # or another processor's last digit would stretch a photo that is not
        started_from=old["basis"],
        proposal=_marks(old["proposal"]),
        disc_missed=old["pointed_out"],
        pointed_analysis=_analysis(old["pointed"]) if old["pointed"] else None,
        findings=tuple(old["findings"]),
        note=storable_text(old["note"]),
        settles=tuple(old["settles"]),
        **{name: old[name] for name in same},
    )
