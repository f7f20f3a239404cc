"""Finding the study that covers a folder, before making a second one."""

import errno
import hashlib
import json
import os
import secrets
import tempfile
import uuid
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import data_folder
from fundus_viewer.photos.scanning import STUDY_FOLDER, scan, walk
from fundus_viewer.study.database import StudyUnavailable, check, connect, create_schema, transaction
from fundus_viewer.study.merging import merge
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.store import Study, add_entries
from fundus_viewer.study.syncing import new_entries, storable

STUDY_FILE = "study.sqlite"
CHECKED_ON_OPENING = 64 * 2**20  # larger studies are checked when they are backed up
FIRST_FILES = 200  # listed at once, so that a window has something to show while the scan goes on


def locate(folder: Path, file: Path | None = None) -> Study:
    """Where the folder's study is or would be. The outermost study wins. Nothing is created."""
    if not folder.is_dir():
        raise FundusError(f"{folder} is {'a file, not a folder' if folder.exists() else 'no folder that exists'}.")
    folder = folder.resolve()
    if file:
        file = file.resolve()
        root = file.parent.parent if file.parent.name == STUDY_FOLDER else None
        if root is None and file.is_file() and file.stat().st_size:
            check(file, thoroughly=False)
            root = Path(Study(file, folder).get("root"))
        root = root if root and folder.is_relative_to(root) else folder
    else:
        covered = (above for above in [*folder.parents[::-1], folder] if _existing(above) and _scans(above, folder))
        root = next(covered, folder)
        file = _in_folder(root) if _can_write(_in_folder(root)) else _in_data_folder(root)
    return Study(file, root, _prefix(folder, root))


def open_study(folder: Path, file: Path | None = None) -> Study:
    """The folder's study, with what other studies of the same photos hold, and edits that had not reached it."""
    study = locate(folder, file)
    if study.path.exists():
        with connect(study.path) as db:  # reading rolls back a creation that was killed halfway
            db.execute("PRAGMA user_version")
    is_new = not study.path.exists() or (study.path.stat().st_size == 0 and not study.backups.exists())
    if is_new and study.backups.exists():
        raise FundusError(
            f"The study {study.path} is gone. “fundus-viewer restore FOLDER” brings back its last backup."
        )
    others = [] if file else _other_studies(study, look_below=is_new)
    if is_new:
        _create(study)
    check(study.path, thoroughly=study.path.stat().st_size < CHECKED_ON_OPENING)
    if file and study.get("root") != str(study.root):
        study.set(root=str(study.root))
    for other in others:
        _absorb(study, other)
    if is_new and len(others) == 1:
        study.set(**asdict(others[0].settings()), secret=others[0].get("secret"))
    if is_new and not others:
        first = [found._replace(path=study.scope + found.path) for found in islice(scan(study.folder), FIRST_FILES)]
        with transaction(study.path) as db:
            add_entries(db, new_entries(map(storable, first), set()))
    Outbox(study).deliver()
    return study


def absorb_studies_below(study: Study) -> bool:
    """Take in the studies of subfolders that have arrived or changed since. True when any did."""
    if study.path not in (_in_folder(study.root), _in_data_folder(study.root)):
        return False
    return sum(_absorb(study, other) for other in _other_studies(study, look_below=True)) > 0


def study_at(place: Path) -> Study:
    """An existing study, given as its file or as a folder that holds it."""
    files = [place] if place.is_file() else [place / STUDY_FILE, *_existing(place.resolve())]
    file = next((file.resolve() for file in files if file.is_file()), None)
    if file is None:
        raise FundusError(f"There is no study at {place}.")
    check(file, thoroughly=True)
    root = file.parent.parent if file.parent.name == STUDY_FOLDER else Path(Study(file, place).get("root"))
    return Study(file, root)


def _in_folder(root: Path) -> Path:
    return root / STUDY_FOLDER / STUDY_FILE


def _in_data_folder(root: Path) -> Path:
    return data_folder().resolve() / "studies" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16] / STUDY_FILE


def _existing(root: Path) -> list[Path]:
    return [file for file in (_in_folder(root), _in_data_folder(root)) if os.path.exists(file)]


def _scans(root: Path, folder: Path) -> bool:
    return not any(part.startswith(".") or part == STUDY_FOLDER for part in folder.relative_to(root).parts)


def _prefix(folder: Path, root: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(root).parts)


def _can_write(file: Path) -> bool:
    """Only trying tells, on a network share. A full disk is not read-only: its study must stay the one in use."""
    try:
        with tempfile.TemporaryFile(dir=file.parent if file.parent.is_dir() else file.parent.parent):
            return not file.exists() or os.access(file, os.W_OK)
    except OSError as error:
        return file.exists() and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _other_studies(study: Study, look_below: bool) -> list[Study]:
    roots = {folder for folder in [study.folder, *study.folder.parents] if folder.is_relative_to(study.root)}
    if look_below:
        marker = f"/{STUDY_FOLDER}/{STUDY_FILE}"
        roots |= {
            study.root / path.removesuffix(marker) for path, _ in walk(study.root, False) if path.endswith(marker)
        }
        elsewhere = (Path(os.fsdecode(note.read_bytes())) for note in data_folder().glob("studies/*/folder.txt"))
        roots |= {root for root in elsewhere if root.is_relative_to(study.root) and _scans(study.root, root)}
    return [Study(file, root) for root in sorted(roots) for file in _existing(root) if file != study.path]


def _absorb(study: Study, other: Study) -> bool:
    if not other.path.stat().st_size:
        return False
    key = f"absorbed {hashlib.sha256(os.fsencode(other.path)).hexdigest()[:16]}"
    check(other.path, thoroughly=False)
    if Outbox(other).waiting() and _can_write(other.path):
        Outbox(other).deliver()
    status = other.path.stat()
    if study.get(key) == [status.st_size, status.st_mtime_ns]:
        return False
    merge(study, other, _prefix(other.root, study.root))
    study.set(**{key: [status.st_size, status.st_mtime_ns]})
    return True


def _create(study: Study) -> None:
    try:
        study.path.parent.mkdir(parents=True, exist_ok=True)
        if study.path == _in_data_folder(study.root):
            study.path.with_name("folder.txt").write_bytes(os.fsencode(study.root))
    except OSError as error:
        raise StudyUnavailable(f"Cannot create the study {study.path}: {error.strerror}.") from error
    properties = {"id": uuid.uuid4().hex, "secret": secrets.token_hex(16), "root": str(study.root)}
    with transaction(study.path, "rwc") as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():  # another process may have been quicker
            create_schema(db)
            db.executemany("INSERT INTO properties VALUES (?, ?)", [(k, json.dumps(v)) for k, v in properties.items()])
