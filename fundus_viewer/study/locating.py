"""Where a folder's study is, and which other studies cover some of the same photos. Nothing here writes."""

import errno
import hashlib
import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.errors import FundusError
from fundus_viewer.files import data_folder
from fundus_viewer.photos.scanning import STUDY_FOLDER, subfolders_with_studies
from fundus_viewer.study.storage import migration
from fundus_viewer.study.storage.database import check
from fundus_viewer.study.store import Study

STUDY_FILE = "study.sqlite"
FOLDER_NOTE = "folder.txt"  # beside a study in the data folder: which folder it covers


class Others(NamedTuple):
    """The other studies around one."""

    ours: list[Study]  # their work belongs in it: they are joined to it, or are of the same folder
    nested: tuple[str, ...]  # the subfolders that have their own
    above: Study | None  # the nearest, with this one's root as its scope


def locate(folder: Path, file: Path | None = None) -> Study:
    """Where the folder's study is or would be. The nearest one above wins, unless it has been joined to another."""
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
        root = _nearest_root(folder, [*reversed(folder.parents), folder]) or folder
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


def studies_at(place: Path) -> list[Study]:
    """As `study_at`, and those of its subfolders, each with its home."""
    if not place.is_dir() or (place / STUDY_FILE).exists():
        return [study_at(place)]
    place = place.resolve()
    nested = survey(Study(in_photo_folder(place), place)).nested
    found = [study_at(place)] if _study_files(place) or not nested else []
    for subfolder in nested:
        found += [replace(study, home=subfolder + study.home) for study in studies_at(place / subfolder)]
    return found


def survey(study: Study) -> Others:
    ours = [Study(file, study.root) for file in _study_files(study.root) if file != study.path]
    nested: list[str] = []
    for other in studies_below(study.root):
        if not (subfolder := scope_of(other.root, study.root)).startswith(tuple(nested)):
            if _is_joined(other.root, to=study.root):
                ours.append(other)
            else:
                nested.append(subfolder)
    above = None
    if root := _nearest_root(study.root, list(reversed(study.root.parents))):
        above = Study(_study_files(root)[0], root, scope_of(study.root, root))
    return Others(ours, tuple(nested), above)


def studies_below(root: Path) -> list[Study]:
    """Each comes before those below it."""
    roots = {root / subfolder for subfolder in subfolders_with_studies(root)}
    read_only = (Path(os.fsdecode(note.read_bytes())) for note in data_folder().glob(f"studies/*/{FOLDER_NOTE}"))
    roots |= {other for other in read_only if root in other.parents and _scans(root, other) and other.is_dir()}
    return [Study(file, other) for other in sorted(roots) for file in _study_files(other)]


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


def _nearest_root(folder: Path, outermost_first: list[Path]) -> Path | None:
    nearest = None
    for above in outermost_first:
        if _study_files(above) and _scans(above, folder) and not (nearest and _is_joined(above, to=nearest)):
            nearest = above
    return nearest


def _is_joined(subfolder: Path, to: Path) -> bool:
    """A study that cannot be read says so when it is opened itself."""
    for outer in _study_files(to):
        with suppress(FundusError):
            if migration.has_taken_over(outer, scope_of(subfolder, to)):
                return True
            joined = Study(outer, to).get("joined", [])
            if spare := Study(outer, to).read_spare_settings():  # the study file may be an older one
                joined += spare.values.get("joined", [])
            if joined and any(Study(inner, subfolder).get("id") in joined for inner in _study_files(subfolder)):
                return True
    return False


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
