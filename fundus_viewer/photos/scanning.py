"""Finding the photo files in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

STUDY_FOLDER = "fundus-study"
# What exports end with, so that they never come back as photos.
MASK_SUFFIX, OVERLAY_SUFFIX, SEGMENTATION_SUFFIX, REPORT_SUFFIX = ".mask.png", ".overlay.jpg", ".seg.dcm", ".sr.dcm"
_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".jpf", ".jpx")
PHOTO_SUFFIXES = (*_JPEG_SUFFIXES, ".png", ".tif", ".tiff", ".bmp", ".webp", ".dcm", ".dicom")
# No decoder reads these, but they are photos all the same and deserve a row that says so.
_UNREADABLE = (".heic", ".heif", ".avif", ".gif", ".jxl", ".cr2", ".nef", ".dng")
_EXPORTS = (MASK_SUFFIX, OVERLAY_SUFFIX, SEGMENTATION_SUFFIX, REPORT_SUFFIX)
_SYSTEM_NAMES = {"thumbs.db", "dicomdir", "__macosx", "@eadir", "$recycle.bin", "system volume information"}
_SIGNATURES = re.compile(rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|RIFF....WEBP|\0\0\0\x0cjP|.{128}DICM", re.DOTALL)


class PhotoFile(NamedTuple):
    path: str  # relative to the scanned folder, with "/"
    size: int
    mtime_ns: int


def natural_key(name: str) -> str:
    """Sorts eye2 before eye10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def walk(folder: Path, skip_studies: bool = True) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every visible file with its relative path. Each folder is entered once, so link loops end."""
    seen: set[str] = set()
    stack = [(str(folder), "")]
    linked: list[tuple[str, str]] = []
    while stack or linked:
        # Links come last, so that a folder is known by its real name where it has one.
        directory, prefix = stack.pop() if stack else linked.pop()
        real = os.path.realpath(directory)
        leads_upwards = prefix and folder.resolve().is_relative_to(real)
        if real in seen or leads_upwards:
            continue
        seen.add(real)
        try:
            with os.scandir(directory) as listing:
                items = sorted(listing, key=lambda item: item.name)
        except OSError:
            continue
        below: list[tuple[str, str]] = []
        for item in items:
            if item.name.startswith(".") or item.name.lower() in _SYSTEM_NAMES:
                continue
            if not _is_folder(item):
                yield prefix + item.name, item
            elif not (skip_studies and item.name == STUDY_FOLDER):
                to_visit = linked if item.is_symlink() else below
                to_visit.append((item.path, f"{prefix}{item.name}/"))
        stack += reversed(below)


def scan(folder: Path) -> Iterator[PhotoFile]:
    """Files with a photo's extension, and others whose first bytes are a photo's."""
    for path, item in walk(folder):
        name = item.name.lower()
        try:
            if name.endswith(_EXPORTS) or not item.is_file():
                continue
            if name.endswith(PHOTO_SUFFIXES + _UNREADABLE) or _begins_like_a_photo(item.path):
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
        return _SIGNATURES.match(file.read(132)) is not None
