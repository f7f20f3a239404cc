"""Finding the photo files in a folder."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.photos.formats.signatures import HEAD_BYTES, UNREAD_SUFFIXES, format_of

STUDY_FOLDER = "fundus-study"
# What exports end with, so that they never come back as photos.
MASK_SUFFIX, OVERLAY_SUFFIX, SEGMENTATION_SUFFIX, REPORT_SUFFIX = ".mask.png", ".overlay.jpg", ".seg.dcm", ".sr.dcm"
_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".jpf", ".jpx")
_OTHER_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm", ".heic", ".heif", ".avif")
PHOTO_SUFFIXES = (*_JPEG_SUFFIXES, *_OTHER_SUFFIXES, ".dcm", ".dicom")
_OUR_PDF = re.compile(rb"/Title \((Optic disc report|Study summary)")
_LARGEST_REPORT = 2**23  # bytes
_EXPORTS = (MASK_SUFFIX, OVERLAY_SUFFIX, SEGMENTATION_SUFFIX, REPORT_SUFFIX)
_SYSTEM_NAMES = {
    "thumbs.db",
    "desktop.ini",
    "dicomdir",
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "system volume information",
}


class PhotoFile(NamedTuple):
    path: str  # relative to the scanned folder, with "/"
    size: int
    mtime_ns: int


def natural_key(name: str) -> str:
    """Sorts eye2 before eye10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def walk(folder: Path, skipping: Container[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every visible file with its relative path, except in those subfolders, whose paths end in "/"."""
    for prefix, files, _ in _listings(folder, skipping):
        for item in sorted(files, key=lambda item: item.name):
            yield prefix + item.name, item


def subfolders_with_studies(folder: Path) -> list[str]:
    return [prefix for prefix, _, has_study in _listings(folder, ()) if prefix and has_study]


def _listings(folder: Path, skipping: Container[str]) -> Iterator[tuple[str, list[os.DirEntry[str]], bool]]:
    """Each folder's path and files, and whether it holds a study. Each is entered once, so link loops end."""
    seen: set[str] = set()
    stack = [(str(folder), "")]
    linked: list[tuple[str, str]] = []
    while stack or linked:
        # Links come last, so that a folder is known by its real name where it has one.
        directory, prefix = stack.pop() if stack else linked.pop()
        real = os.path.realpath(directory)
        leads_upwards = prefix and folder.resolve().is_relative_to(real)
        if real in seen or leads_upwards or prefix in skipping:
            continue
        seen.add(real)
        try:
            files, subfolders = _visible_items(directory)
        except OSError:
            continue
        yield prefix, files, any(item.name == STUDY_FOLDER for item in subfolders)
        for item in sorted(subfolders, key=lambda item: item.name, reverse=True):
            if item.name != STUDY_FOLDER:
                to_visit = linked if item.is_symlink() else stack
                to_visit.append((item.path, f"{prefix}{item.name}/"))


def _visible_items(directory: str) -> tuple[list[os.DirEntry[str]], list[os.DirEntry[str]]]:
    files: list[os.DirEntry[str]] = []
    subfolders: list[os.DirEntry[str]] = []
    with os.scandir(directory) as listing:
        for item in listing:
            if not is_hidden(item.name):
                (subfolders if _is_folder(item) else files).append(item)
    return files, subfolders


def scan(folder: Path, skipping: Container[str] = ()) -> Iterator[PhotoFile]:
    """Files with a photo's extension, and others whose first bytes are a photo's.

    PDFs and makers' own files are among them, so that each gets a row that says what to export instead.
    """
    for path, item in walk(folder, skipping):
        name = item.name.lower()
        try:
            if name.endswith(_EXPORTS) or not item.is_file():
                continue
            if name.endswith(PHOTO_SUFFIXES + UNREAD_SUFFIXES) or _begins_like_a_photo(item.path):
                status = item.stat()
                yield PhotoFile(path, status.st_size, status.st_mtime_ns)
        except OSError:
            continue


def _is_folder(item: os.DirEntry[str]) -> bool:
    try:
        return item.is_dir()
    except OSError:  # a link to itself
        return False


def _begins_like_a_photo(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
        kind = format_of(head)
        if kind == "pdf" and b"ReportLab" in head:  # as ours begin, and few others
            return not _OUR_PDF.search(file.read(_LARGEST_REPORT))
        return kind is not None
