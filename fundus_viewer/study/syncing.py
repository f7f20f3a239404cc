"""Bringing a study's entries in line with the files on disk. Pictures are followed by their content."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import PurePosixPath

from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.scanning import Found, scan
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.database import StudyUnavailable, transaction
from fundus_viewer.study.records import Entry
from fundus_viewer.study.store import Study, add_entries, identified, remove_if_untouched, write_entries


def unused_id(seed: str, taken: Container[str]) -> str:
    """The same seed gives the same id, so that separate copies of a folder agree on their entries."""
    while (entry_id := "e" + hashlib.sha256(seed.encode()).hexdigest()[:11]) in taken:
        seed = entry_id
    return entry_id


def new_entries(files: Iterable[Found], taken: set[str]) -> list[Entry]:
    entries = []
    for file in files:
        entry = Entry(unused_id(f"{file.path} {file.size}", taken), file.path, 0, file.size, file.mtime_ns)
        if "\ufffd" in file.path:
            entry = entry._replace(error="the file's name is not valid Unicode; rename it", tried="none")
        taken.add(entry.id)
        entries.append(entry)
    return entries


def storable(file: Found) -> Found:
    return (
        file
        if file.path.isascii()
        else file._replace(path=file.path.encode(errors="surrogateescape").decode(errors="replace"))
    )


def sync(study: Study, report: Reporter = silent) -> bool:
    """Add new files, follow moved ones and mark the missing. True when anything changed."""
    if not study.root.is_dir():
        raise StudyUnavailable(f"The folder {study.root} is gone.")
    files = {file.path: file for file in map(storable, scan(study.root))}
    entries = study.whole().entries()
    settled = {e.id: e for e in entries if not e.missing and files.get(e.path) == (e.path, e.size, e.mtime_ns)}
    loose = [entry for entry in entries if entry.id not in settled]
    for entry in settled.values():
        files.pop(entry.path, None)
    if not files and not loose:
        return False
    photos = _identify(study, files, report) if any(entry.fingerprint for entry in loose) else {}
    found_again = _find_again(loose, files, photos)
    found_ids, found_paths = {entry.id for entry in found_again}, {entry.path for entry in found_again}
    lost = [entry for entry in loose if entry.id not in found_ids]
    fresh = [file for path, file in files.items() if path not in found_paths]
    with transaction(study.path) as db:
        # All let go of their paths first, since two files may have swapped names.
        db.executemany(
            "UPDATE entries SET missing = 1 WHERE id = ? AND path = ? AND NOT missing", [e[:2] for e in loose]
        )
        write_entries(db, found_again)
        for entry in lost:
            if not entry.model or entry.path in files:
                remove_if_untouched(db, entry.id)
        add_entries(db, new_entries(fresh, {row[0] for row in db.execute("SELECT id FROM entries")}))
        _take_over_copies(db, lost, settled.values())
        return db.total_changes > 0


def _identify(study: Study, files: dict[str, Found], report: Reporter) -> dict[str, Photo | PhotoError]:
    photos: dict[str, Photo | PhotoError] = {}
    for path in files:
        try:
            photos[path] = read_photo(study.root / path, min_side=1).without_pixels()
        except PhotoError as error:
            photos[path] = PhotoError(str(error), passing=error.passing)  # the original's traceback holds the bytes
        report(Progress("Recognising photos", len(photos), len(files)))
    return photos


def _find_again(loose: list[Entry], files: dict[str, Found], photos: dict[str, Photo | PhotoError]) -> list[Entry]:
    """The loose entries that have a file again, each at its file."""
    by_picture: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    found = []
    for entry in loose:
        photo = photos.get(entry.path)
        if entry.fingerprint and isinstance(photo, PhotoError) and photo.passing and not entry.missing:
            found.append(entry)  # it cannot be checked now; the next scan tries again
        elif entry.fingerprint:
            by_picture[entry.fingerprint][entry.path].append(entry)
        elif file := files.get(entry.path):
            error = entry.error if entry.size == file.size else ""  # it stands until the file is tried again
            found.append(entry._replace(size=file.size, mtime_ns=file.mtime_ns, missing=False, error=error, tried=""))
    taken = {entry.path for entry in found}
    waiting = {path: photo for path, photo in photos.items() if isinstance(photo, Photo) and path not in taken}
    # Among copies of one picture: first those that stayed, then those that kept their name, then any.
    for likeness in (str, lambda path: PurePosixPath(path).name, lambda path: ""):
        for path, photo in list(waiting.items()):
            former = by_picture.get(photo.fingerprint, {})
            if match := next((old for old in former if likeness(old) == likeness(path)), None):
                siblings = former.pop(match)
                for entry in siblings:
                    entry = identified(entry, photo)._replace(missing=False, **files[path]._asdict())
                    found.append(entry._replace(file_eye=None) if len(siblings) > 1 else entry)
                del waiting[path]
    return found


def _take_over_copies(db: sqlite3.Connection, lost: list[Entry], present: Iterable[Entry]) -> None:
    """A graded photo that was copied one day and deleted the next has moved."""
    if not lost:
        return
    graded = {row[0] for row in db.execute("SELECT DISTINCT entry FROM revisions")}
    copies = {
        (entry.fingerprint, entry.part): entry for entry in present if entry.fingerprint and entry.id not in graded
    }
    for entry in lost:
        if entry.id in graded and (copy := copies.pop((entry.fingerprint, entry.part), None)):
            remove_if_untouched(db, copy.id)
            write_entries(db, [entry._replace(path=copy.path, size=-1, missing=False)])
