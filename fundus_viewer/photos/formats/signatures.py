"""Telling a file's format from its first bytes, and knowing the photo files that cannot be read."""

import re
from pathlib import PurePath
from typing import Literal

Format = Literal["dicom", "tiff", "heif", "pdf", "common"]
HEAD_BYTES = 132

_SIGNATURES: dict[Format, bytes] = {
    # After its preamble, or without one: the first element is then of group 2 or 8.
    "dicom": rb".{128}DICM|DICM|\x02\0[\0\x01]\0(UL|OB)|\x08\0[\0\x05\x08\x12\x16]\0([A-Z]{2}.\0|.\0\0\0)",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "heif": rb".{4}ftyp(hei[cxms]|mif1|avif)",
    "pdf": rb"%PDF-",
    "common": rb"\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP|\0\0\0\x0cjP|GIF8[79]a|P[56]\s+(#|\d+\s+\d+\s)",
}
_PATTERNS = {name: re.compile(signature, re.DOTALL) for name, signature in _SIGNATURES.items()}

_EXPORT = "export the photo itself as JPEG, PNG, TIFF or DICOM"
PDF_ADVICE = f"a PDF report is not read; from the camera's program, {_EXPORT}"
_OWN_FORMATS = {
    "a Topcon file": (".fda", ".fds"),
    "a Heidelberg file": (".e2e", ".sdb", ".vol"),
    "a Zeiss file": (".img", ".zvi", ".czm"),
    "a Nidek file": (".nhd",),
    "an Optopol file": (".opt",),
    "an OCT device's file": (".oct", ".boct"),
    "a camera's raw file": (".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".dng"),
    "JPEG XL": (".jxl",),
}
_ADVICE = {
    suffix: f"{kind} is not read; from the program that made it, {_EXPORT}"
    for kind, suffixes in _OWN_FORMATS.items()
    for suffix in suffixes
}
UNREAD_SUFFIXES = tuple(_ADVICE)


def format_of(head: bytes) -> Format | None:
    return next((name for name, pattern in _PATTERNS.items() if pattern.match(head)), None)


def advice_for(path: PurePath) -> str:
    """What to do with a maker's own file. These go by their extension, since raw files begin as a TIFF does."""
    return _ADVICE.get(path.suffix.lower(), "")
