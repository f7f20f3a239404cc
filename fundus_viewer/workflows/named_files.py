"""Finding, in a folder that is to be shared, a file that could name a patient."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from fundus_viewer.exchange.pseudonyms import NAMELESS_SUMMARY, PSEUDONYM
from fundus_viewer.photos.scanning import is_hidden

_HEAD_BYTES = 2**16
_NAMELESS_TABLES = ("column,type,meaning", "first,second,condition")  # the data dictionary, and agreement


def named_files(folder: Path, replaced: Collection[Path]) -> Iterator[Path]:
    """All but our own exports with pseudonyms, a README or licence, and what is about to be replaced."""
    for directory, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(name))
        # What macOS keeps beside a file can outlast it, and bears its name.
        files = {Path(directory, name.removeprefix("._")) for name in names if not is_hidden(name.removeprefix("._"))}
        is_emptied = not (subfolders or files) and Path(directory) != folder
        found = [Path(directory)] if is_emptied else [file for file in sorted(files) if not _is_nameless(file)]
        yield from (path for path in found if path not in replaced)


def _is_nameless(file: Path) -> bool:
    if PSEUDONYM.match(file.name) or file.stem.casefold() in ("readme", "license", "licence"):
        return True
    if file.suffix.lower() == ".xlsx":
        return _is_nameless_workbook(file)
    if file.suffix.lower() not in (".csv", ".json", ".pdf") or not file.is_file():
        return False
    with file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    if file.suffix.lower() == ".pdf":
        return f"/Title ({NAMELESS_SUMMARY})" in file.read_bytes().decode("latin-1")
    header, _, lines = head.partition("\n")
    if header.startswith("entry,file,"):  # a report or an audit trail
        return not lines or PSEUDONYM.match(lines) is not None
    return header.startswith(_NAMELESS_TABLES) or '"file_name": "photo-' in header


def _is_nameless_workbook(file: Path) -> bool:
    """Our own report, with a pseudonym in its first entry. One that Excel has saved again may hold anything."""
    from fundus_viewer.exchange.workbooks import first_value

    entry = first_value(file)
    return entry == "" or PSEUDONYM.match(entry or "") is not None
