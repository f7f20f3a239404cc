"""Reading lists of photos, such as manifests and patient lists, as spreadsheets save them."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.spreadsheets import Line, is_workbook, read_bytes, sheets_of, ways_to_split

Columns = Mapping[str, Collection[str]]  # each wanted column's other names

_HEADER_WITHIN = 1000  # lines
_EYE_WORDS: dict[Eye, tuple[str, ...]] = {
    "OD": ("od", "r", "re", "right", "righteye"),
    "OS": ("os", "l", "le", "left", "lefteye"),
}
_EYES = {word: eye for eye, words in _EYE_WORDS.items() for word in words}
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}


def plain(word: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", word).casefold())


@lru_cache(maxsize=64)
def parse_eye(text: str) -> Eye | None:
    if text and plain(text) not in _EYES:
        raise ValueError(f"“{text}” is no eye; write OD or OS")
    return _EYES.get(plain(text))


class Table(NamedTuple):
    rows: list[tuple[str, dict[str, str]]]  # each one's place, for a message, and its cells by column
    unused: list[str]  # the headings of the other columns, and other sheets


def read_table(path: Path, columns: Columns, key: str, encoding: str = "") -> Table:
    """The header is the first row that has the `key` column, which also settles the separator.

    Of a workbook, every sheet that has such a row is read.
    """
    data = read_bytes(path)
    if is_workbook(data):
        by_sheet = {
            name: _table_in(path, lines, columns, key) for name, lines in sheets_of(path, data).items() if lines
        }
        tables = list(filter(None, by_sheet.values()))
        other_sheets = [f"the sheet {name}" for name, table in by_sheet.items() if table is None]
    else:
        found = (_table_in(path, lines, columns, key) for lines in ways_to_split(path, data, encoding))
        tables, other_sheets = list(islice(filter(None, found), 1)), []
    if not tables:
        others = ", ".join(name for name in columns if name != key)
        raise FundusError(f"{path} has no header row with the column “{key}” and one of: {others}.")
    unused = dict.fromkeys(heading for table in tables for heading in table.unused)
    return Table([row for table in tables for row in table.rows], [*unused, *other_sheets])


def _table_in(path: Path, lines: list[Line], columns: Columns, key: str) -> Table | None:
    names = {plain(other): name for name, others in columns.items() for other in (name, *others)}
    for start, (_, headings) in enumerate(lines[:_HEADER_WITHIN]):
        header = _meanings(headings, names)
        if key in header and len(set(header) - {None}) > 1:
            if twice := [name for name in columns if header.count(name) > 1]:
                rivals = " and ".join(
                    f"“{text}”" for text, name in zip(headings, header, strict=True) if name == twice[0]
                )
                raise FundusError(f"{path}: two columns could be “{twice[0]}”: {rivals}. Rename or remove one.")
            body = [line for line in lines[start + 1 :] if any(line.cells) and line.cells != headings]
            unused = [heading for heading, name in zip(headings, header, strict=True) if heading and not name]
            return Table([(line.place, _named(path, line, header, columns)) for line in body], unused)
    return None


def _meanings(headings: list[str], names: Mapping[str, str]) -> list[str | None]:
    """A bare "ID" or "Visit" is often only a count, so it yields to a heading that says more."""
    meanings = [names.get(plain(re.sub(r"\(.*\)$", "", heading))) for heading in headings]  # "Eye (OD/OS)"
    return [
        None if plain(heading) in ("id", "visit") and meanings.count(name) > 1 else name
        for heading, name in zip(headings, meanings, strict=True)
    ]


def _named(path: Path, line: Line, header: list[str | None], names: Collection[str]) -> dict[str, str]:
    if any(line.cells[len(header) :]):
        raise FundusError(f"{path}, {line.place}: more cells than the header has columns.")
    cells = zip(header, line.cells, strict=False)
    known = {name: cell for name, cell in cells if name and cell.casefold() not in _BLANKS}
    if errors := [cell for cell in known.values() if _FORMULA_ERROR.fullmatch(cell)]:
        raise FundusError(f"{path}, {line.place}: a cell holds the error {errors[0]}.")
    return {name: known.get(name, "") for name in names}
