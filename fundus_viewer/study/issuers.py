"""Telling apart two patients who have one id from different hospitals.

The id stays with the issuer that the study met first, so its pseudonym never changes. Another's gets the issuer added.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_dicom_metadata
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.storage.database import single_value
from fundus_viewer.study.storage.entry_table import read_entries, write_entries
from fundus_viewer.study.store import Study

_NOT_LOOKED_AT = "metadata ->> 'patient' != '' AND metadata ->> 'issuer' IS NULL AND NOT missing ORDER BY entries.rowid"


def told_apart(db: sqlite3.Connection, entries: Iterable[Entry]) -> list[Entry]:
    return [_with_own_id(db, entry) for entry in entries]


def read_missing_issuers(study: Study) -> bool:
    """For entries of release 0.3.0, which did not read them. True when there were any."""
    with study.reading() as db:
        lacking = read_entries(db, _NOT_LOOKED_AT)
    completed = []
    for entry in lacking:
        with suppress(PhotoError):
            stated = read_dicom_metadata(study.photo_path(entry))
            scale = entry.metadata.mm_per_pixel or stated.mm_per_pixel
            completed.append(replace(entry, metadata=replace(entry.metadata, issuer=stated.issuer, mm_per_pixel=scale)))
    if completed:
        with study.writing() as db:
            write_entries(db, told_apart(db, completed))
    return bool(completed)


def _with_own_id(db: sqlite3.Connection, entry: Entry) -> Entry:
    patient, issuer = entry.metadata.patient, entry.metadata.issuer
    if not (patient and issuer):
        return entry
    db.execute("INSERT OR IGNORE INTO issuers (patient, issuer) VALUES (?, ?)", [patient, issuer])
    first = single_value(db, "SELECT issuer FROM issuers WHERE patient = ?", patient)
    if str(first).casefold() == issuer.casefold():
        return entry
    return replace(entry, metadata=replace(entry.metadata, patient=f"{patient} ({issuer})"))
