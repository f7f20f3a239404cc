"""Where a folder's study is, and which other studies cover some of the same photos. Nothing here writes."""

import errno
import hashlib
import os
import tempfile
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import data_folder
from fundus_viewer.photos.scanning import STUDY_FOLDER, walk
from fundus_viewer.study.storage.database import check
from fundus_viewer.study.store import Study

STUDY_FILE = "study.sqlite"
FOLDER_NOTE = "folder.txt"  # beside a study in the data folder: which folder it covers


def locate(folder: Path, file: Path | None = None) -> Study:
    """Where the folder's study is or would be. The outermost study wins."""
    if folder.exists() and not folder.is_dir():
        raise FundusError(f"{folder} is a file, not a folder.")
    if not folder.is_dir():
        raise FundusError(f"{folder} is no folder that exists.")
    folder = folder.resolve()
    if file:
        file = file.resolve()
        root = _root_of(file)
        if root is None or not folder.is_relative_to(root):
            root = folder
    else:
        outermost_first = [*reversed(folder.parents), folder]
        root = next((above for above in outermost_first if _study_files(above) and _scans(above, folder)), folder)
        file = in_photo_folder(root) if can_write(in_photo_folder(root)) else in_data_folder(root)
    return Study(file, root, scope_of(folder, root))


def study_at(place: Path) -> Study:
    """An existing study, given as its file or as a folder that holds it. It may be of an earlier format."""
    candidates = [place] if place.is_file() else [place / STUDY_FILE, *_study_files(place.resolve())]
    file = next((candidate.resolve() for candidate in candidates if candidate.is_file()), None)
    if file is None:
        raise FundusError(f"There is no study at {place}.")
    check(file, thoroughly=True)
    return Study(file, _root_of(file) or place)


def other_studies(study: Study, look_below: bool) -> list[Study]:
    """Those from the root down to the open folder, and with `look_below` all that lie under the root."""
    roots = {folder for folder in [study.folder, *study.folder.parents] if folder.is_relative_to(study.root)}
    if look_below:
        ending = f"/{STUDY_FOLDER}/{STUDY_FILE}"
        paths = (path for path, _ in walk(study.root, skip_studies=False))
        roots |= {study.root / path.removesuffix(ending) for path in paths if path.endswith(ending)}
        read_only = (Path(os.fsdecode(note.read_bytes())) for note in data_folder().glob(f"studies/*/{FOLDER_NOTE}"))
        roots |= {root for root in read_only if root.is_relative_to(study.root) and _scans(study.root, root)}
    return [Study(file, root) for root in sorted(roots) for file in _study_files(root) if file != study.path]


def in_photo_folder(root: Path) -> Path:
    return root / STUDY_FOLDER / STUDY_FILE


def in_data_folder(root: Path) -> Path:
    return data_folder().resolve() / "studies" / place_key(root) / STUDY_FILE


def place_key(path: Path) -> str:
    """Names a place in a file name or a property, without giving the path away."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def scope_of(folder: Path, root: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(root).parts)


def can_write(file: Path) -> bool:
    """Only trying tells, on a network share. A full disk is not read-only: its study must stay the one in use."""
    try:
        with tempfile.TemporaryFile(dir=file.parent if file.parent.is_dir() else file.parent.parent):
            return not file.exists() or os.access(file, os.W_OK)
    except OSError as error:
        return file.exists() and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _root_of(file: Path) -> Path | None:
    """The folder that a study file covers; None for one that is yet to be made."""
    if file.parent.name == STUDY_FOLDER:
        return file.parent.parent
    if not (file.is_file() and file.stat().st_size):
        return None
    check(file, thoroughly=False)
    return Path(Study(file, file.parent).get("root"))


def _study_files(root: Path) -> list[Path]:
    return [file for file in (in_photo_folder(root), in_data_folder(root)) if os.path.exists(file)]


def _scans(root: Path, folder: Path) -> bool:
    """Whether a scan of the root goes into this folder."""
    return not any(part.startswith(".") or part == STUDY_FOLDER for part in folder.relative_to(root).parts)
