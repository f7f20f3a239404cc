"""Bringing a study's entries in line with the files on disk. Pictures are followed by their content."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.scanning import PhotoFile, scan
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.entries import UNCHECKED, Entry
from fundus_viewer.study.issuers import told_apart
from fundus_viewer.study.renaming import follow_names
from fundus_viewer.study.saved_again import saved_again
from fundus_viewer.study.storage.database import AMONG, StudyUnavailable
from fundus_viewer.study.storage.entry_table import add_entries, read_entries, remove_if_untouched, write_entries
from fundus_viewer.study.store import Study

_UNDECODABLE = "\N{REPLACEMENT CHARACTER}"


def unused_id(seed: str, taken: Container[str]) -> str:
    """The same seed gives the same id, so that separate copies of a folder agree on their entries."""
    while (entry_id := "e" + hashlib.sha256(seed.encode()).hexdigest()[:11]) in taken:
        seed = entry_id
    return entry_id


def add_files(db: sqlite3.Connection, files: Iterable[PhotoFile]) -> None:
    taken = {entry_id for (entry_id,) in db.execute("SELECT id FROM entries")}
    entries = []
    for file in map(_storable, files):
        entry = _at_file(Entry(id=unused_id(f"{file.path} {file.size}", taken), path=file.path), file)
        if _UNDECODABLE in file.path:
            entry = replace(entry, error="the file's name is not valid Unicode; rename it", tried="none")
        taken.add(entry.id)
        entries.append(entry)
    add_entries(db, entries)


def sync(study: Study, report: Reporter = silent) -> bool:
    """Add new files, follow moved ones and mark the missing. True when anything changed."""
    if not study.root.is_dir():
        raise StudyUnavailable(f"The folder {study.root} is gone.")
    files = {file.path: file for file in map(_storable, scan(study.root, study.nested))}
    settled_paths, loose = _sorted_out(study, files)
    files = {path: file for path, file in files.items() if path not in settled_paths}
    if not files and not loose:
        return False
    photos = _identify(study, files, report) if any(entry.fingerprint for entry in loose) else {}
    found_again = _find_again(loose, files, photos)
    found_again += _saved_again(study, loose, found_again, files)
    found_ids, found_paths = {entry.id for entry in found_again}, {entry.path for entry in found_again}
    lost = [entry for entry in loose if entry.id not in found_ids]
    with study.writing() as db:
        # All let go of their paths first, since two files may have swapped names.
        db.executemany(
            "UPDATE entries SET missing = 1 WHERE id = ? AND path = ? AND NOT missing",
            [(entry.id, entry.path) for entry in loose],
        )
        write_entries(db, told_apart(db, found_again))
        for entry in lost:
            if not entry.model or entry.path in files:
                remove_if_untouched(db, entry.id)
        add_files(db, (file for file in files.values() if file.path not in found_paths))
        _take_over_copies(db, lost, settled_paths)
        follow_names(db, [entry.id for entry in loose])
        return db.total_changes > 0


def _sorted_out(study: Study, files: dict[str, PhotoFile]) -> tuple[set[str], list[Entry]]:
    """The paths of the files that are as they were, and the loose entries: all others."""
    settled_paths, loose_ids = set(), []
    with study.reading() as db:
        stored = db.execute("SELECT id, path, size, mtime_ns, missing FROM entries")
        for entry_id, path, size, mtime_ns, missing in stored.fetchall():
            if not missing and files.get(path) == PhotoFile(path, size, mtime_ns):
                settled_paths.add(path)
            else:
                loose_ids.append(entry_id)
        return settled_paths, read_entries(db, f"id {AMONG} ORDER BY entries.rowid", json.dumps(loose_ids))


def _storable(file: PhotoFile) -> PhotoFile:
    if file.path.isascii():
        return file
    return file._replace(path=file.path.encode(errors="surrogateescape").decode(errors="replace"))


def _at_file(entry: Entry, file: PhotoFile) -> Entry:
    return replace(entry, path=file.path, size=file.size, mtime_ns=file.mtime_ns, missing=False)


def _identify(study: Study, files: dict[str, PhotoFile], report: Reporter) -> dict[str, Photo | PhotoError]:
    photos: dict[str, Photo | PhotoError] = {}
    for path in files:
        try:
            photos[path] = read_photo(study.root / path, min_side=1).without_pixels()
        except PhotoError as error:
            photos[path] = PhotoError(str(error), transient=error.transient)  # the original's traceback holds the bytes
        report(Progress("Recognising photos", len(photos), len(files)))
    return photos


def _same_path(old: str, new: str) -> bool:
    return old == new


def _same_name(old: str, new: str) -> bool:
    return PurePosixPath(old).name == PurePosixPath(new).name


def _anywhere(old: str, new: str) -> bool:
    return True


def _find_again(loose: list[Entry], files: dict[str, PhotoFile], photos: dict[str, Photo | PhotoError]) -> list[Entry]:
    """The loose entries that have a file again, each at its file."""
    former_files: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))  # by picture, then path
    found = []
    for entry in loose:
        photo = photos.get(entry.path)
        if entry.fingerprint and isinstance(photo, PhotoError) and photo.transient and not entry.missing:
            found.append(entry)  # it cannot be checked now; the next scan tries again
        elif entry.fingerprint:
            former_files[entry.fingerprint][entry.path].append(entry)
        elif file := files.get(entry.path):
            error = entry.error if entry.size == file.size else ""  # it stands until the file is tried again
            found.append(replace(_at_file(entry, file), error=error, tried=""))
    taken = {entry.path for entry in found}
    waiting = {path: photo for path, photo in photos.items() if isinstance(photo, Photo) and path not in taken}
    for fits in (_same_path, _same_name, _anywhere):  # there may be several copies of one picture
        for path, photo in list(waiting.items()):
            former = former_files[photo.fingerprint]
            if old_path := next((old for old in former if fits(old, path)), None):
                eyes = former.pop(old_path)
                found += [_at_file(entry.identified(photo, len(eyes)), files[path]) for entry in eyes]
                del waiting[path]
    return found


def _saved_again(study: Study, loose: list[Entry], found: list[Entry], files: dict[str, PhotoFile]) -> list[Entry]:
    found_ids, found_paths = {entry.id for entry in found}, {entry.path for entry in found}
    lost = [entry for entry in loose if entry.id not in found_ids and entry.fingerprint]
    return [_at_file(entry, files[entry.path]) for entry in saved_again(study, lost, files.keys() - found_paths)]


def _take_over_copies(db: sqlite3.Connection, lost: list[Entry], settled_paths: Container[str]) -> None:
    """A graded photo that was copied one day and deleted the next has moved."""
    if not lost:
        return
    graded = {entry_id for (entry_id,) in db.execute("SELECT DISTINCT entry FROM revisions")}
    orphans = [entry for entry in lost if entry.id in graded and entry.fingerprint]
    alike = read_entries(db, f"fingerprint {AMONG} AND NOT missing", json.dumps([each.fingerprint for each in orphans]))
    copies = {
        (each.fingerprint, each.part): each for each in alike if each.path in settled_paths and each.id not in graded
    }
    for entry in orphans:
        if copy := copies.pop((entry.fingerprint, entry.part), None):
            remove_if_untouched(db, copy.id)
            write_entries(db, [replace(entry, path=copy.path, size=UNCHECKED, missing=False)])
