"""Reading lists of photos, such as manifests and patient lists, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.errors import FundusError

_EYE_WORDS: dict[Eye, tuple[str, ...]] = {
    "OD": ("od", "r", "re", "right", "righteye"),
    "OS": ("os", "l", "le", "left", "lefteye"),
}
_EYES = {word: eye for eye, words in _EYE_WORDS.items() for word in words}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}


def plain(word: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", word).casefold())


@lru_cache(maxsize=64)
def parse_eye(text: str) -> Eye | None:
    if text and plain(text) not in _EYES:
        raise ValueError(f"“{text}” is no eye; write OD or OS")
    return _EYES.get(plain(text))


def read_table(path: Path, columns: Mapping[str, Collection[str]], key: str) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, as text. `columns` gives each wanted column's other names.

    The header is the first row that has the `key` column, which also settles the separator.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FundusError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise FundusError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.") from error
    names = {plain(other): name for name, others in columns.items() for other in (name, *others)}
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise FundusError(f"{path}, line {reader.line_num}: {error}.") from error
        for start, (_, row) in enumerate(rows):
            header = [names.get(plain(cell)) for cell in row]
            if key in header and len(set(header) - {None}) > 1:
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise FundusError(f"{path}: two columns could be “{twice[0]}”. Rename or remove one.")
                body = [(line, cells) for line, cells in rows[start + 1 :] if any(cells) and cells != row]
                return [(line, _named(path, line, header, cells, columns)) for line, cells in body]
    others = ", ".join(name for name in columns if name != key)
    raise FundusError(f"{path} has no header row with the column “{key}” and one of: {others}.")


def _named(path: Path, line: int, header: list[str | None], cells: list[str], names: Collection[str]) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise FundusError(f"{path}, line {line}: more cells than the header has columns.")
    known = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell.casefold() not in _BLANKS}
    return {name: known.get(name, "") for name in names}
