"""Patient, eye and visit from a file-name pattern or from a patient list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dateutil import parser

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.tables import parse_eye, read_table
from fundus_viewer.study.records import Facts
from fundus_viewer.study.rows import Row

_COLUMNS = {
    "file": ("photo", "image", "file name", "path"),
    "patient": ("patient id", "subject", "subject id", "mrn"),
    "eye": ("laterality", "side"),
    "visit": ("date", "visit date", "exam date"),
}
_FIELDS = {
    "{patient}": r"(?P<patient>[^/]+?)",
    "{eye}": r"(?P<eye>OD|OS|right|left|RE|LE|R|L)",
    "{visit}": r"(?P<visit>\d{4}[-_.]?\d\d[-_.]?\d\d|\d{1,2}[-_.]\d{1,2}[-_.]\d{4}|\d{1,3})",
    "*": r"[^/]*?",
}


class Identity(NamedTuple):
    patient: str = ""
    eye: Eye | None = None
    visit: str = ""

    def applied_to(self, facts: Facts, source: str) -> Facts:
        for name, value in self._asdict().items():
            if value:
                facts = replace(facts, **{name: value, f"{name}_source": source})
        return facts


def parse_visit(text: str, day_first: bool | None = None) -> str:
    """An ISO date or a visit number. A date that could be read two ways needs `day_first`."""
    if not text or re.fullmatch(r"\d{1,3}", text):
        return text and str(int(text))
    if re.fullmatch(r"\d{4,7}([.,]\d+)?", text):
        raise ValueError(f"“{text}” is no date; write it as 2024-03-31")
    text = re.sub(r"(?<=\d)(_|\. | ?[년월年月] ?)(?=\d)", "-", text).rstrip("일日.")
    year_first = re.match(r"\d{4}", text) is not None
    orders = [False] if year_first else [True, False] if day_first is None else [day_first]
    try:
        # Two defaults show whether the text leaves out a part that the parser would make up.
        readings = [
            {
                parser.parse(text, default=datetime(year, month, month), dayfirst=order).date()
                for year, month in ((4, 1), (8, 3))
            }
            for order in orders
        ]
    except (ValueError, OverflowError) as error:
        raise ValueError(f"“{text}” is no date; write it as 2024-03-31") from error
    if len(readings[0]) > 1:
        raise ValueError(f"“{text}” is no whole date; write it as 2024-03-31")
    if readings[0] != readings[-1]:
        raise ValueError(f"“{text}” could be day first or month first; say which, or write it as 2024-03-31")
    return readings[0].pop().isoformat()


def _evident_order(dates: Sequence[str]) -> bool | None:
    """Day first or month first, where a number over 12 in some date shows it and none contradicts it."""
    pairs = [tuple(map(int, found.groups())) for date in dates if (found := re.match(r"(\d\d?)\D(\d\d?)\D\d", date))]
    shown = {first > 12 for first, second in pairs if max(first, second) > 12}
    return shown.pop() if len(shown) == 1 else None


def from_pattern(rows: Sequence[Row], pattern: str, day_first: bool | None = None) -> dict[str, Identity]:
    """By entry id. The pattern, such as {patient}_{eye}_{visit}, matches the end of the path less its extension."""
    pieces = re.split(r"(\{[^}]*\}|\*)", pattern.strip().replace("\\", "/").replace("{date}", "{visit}"))
    named = [piece for piece in pieces if piece.startswith("{")]
    if not named or not set(named) <= set(_FIELDS) or len(set(named)) < len(named):
        raise FundusError("A pattern needs one or more of {patient}, {eye} and {visit}, each once; * matches anything.")
    regex = "".join(_FIELDS.get(piece) or re.escape(piece) for piece in pieces)
    matcher = re.compile(rf"(?:^|/){regex}(?:\.[a-z][a-z0-9]{{1,4}})?$", re.IGNORECASE)
    matches = [(row, found.groupdict()) for row in rows if (found := matcher.search(_composed(row.file)))]
    if day_first is None:
        day_first = _evident_order([cells.get("visit", "") for _, cells in matches])
    identities = {}
    for row, cells in matches:
        try:
            identities[row.id] = _identity(cells, day_first)
        except ValueError as error:
            raise FundusError(f"{row.file}: {error}.") from error
    return _without_eye_of_pairs(identities, rows)


def from_list(rows: Sequence[Row], path: Path, day_first: bool | None = None) -> tuple[dict[str, Identity], list[str]]:
    """Identities by entry id, and a message for each line that names no photo, or more than one."""
    table = read_table(path, _COLUMNS, key="file")
    if day_first is None:
        day_first = _evident_order([cells["visit"] for _, cells in table])
    finder, identities, problems = PhotoFinder(rows), dict[str, Identity](), []
    for line, cells in table:
        try:
            identity = _identity(cells, day_first)
        except ValueError as error:
            raise FundusError(f"{path}, line {line}: {error}.") from error
        try:
            named = finder.find(cells["file"])
        except LookupError as error:
            problems.append(f"{path.name}, line {line}: {error.args[0]}")
            continue
        identity = identity._replace(eye=None) if len(named) > 1 else identity
        for row in named:
            if identities.setdefault(row.id, identity) != identity:
                raise FundusError(f"{path}, line {line}: an earlier line says something else about {row.file}.")
    return identities, problems


def _identity(cells: dict[str, str], day_first: bool | None) -> Identity:
    # Invisible differences, such as a no-break space, must not split one patient in two.
    patient = re.sub(r"[\s\x00-\x1f\u200b\ufeff]+", " ", _composed(cells.get("patient", ""))).strip()
    if re.fullmatch(r"\d[.,]\d+E\+\d+", patient):
        raise ValueError(f"a spreadsheet has rounded the patient id to “{patient}”; format that column as text")
    return Identity(patient, parse_eye(cells.get("eye", "")), parse_visit(cells.get("visit", ""), day_first))


def _without_eye_of_pairs(identities: dict[str, Identity], rows: Sequence[Row]) -> dict[str, Identity]:
    pairs = {row.entry.path for row in rows if row.entry.part}
    return identities | {
        r.id: identities[r.id]._replace(eye=None) for r in rows if r.entry.path in pairs and r.id in identities
    }


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class PhotoFinder:
    """Finds the photo that a list or a mask names: by path, else by name, with or without extension."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._indexes: list[dict[str, list[Row]]] = [defaultdict(list) for _ in range(5)]
        for row in rows:
            if not row.entry.missing:
                path = PurePosixPath(_composed(row.file).casefold())
                keys = _composed(row.file), str(path), str(path.with_suffix("")), path.name, path.stem
                for index, key in zip(self._indexes, keys, strict=True):
                    index[key].append(row)

    def find(self, name: str, excluding: str = "") -> list[Row]:
        """The photo's rows: two for a photo of both eyes. Raises LookupError for no photo, or several."""
        exact = _composed(name).replace("\\", "/").removeprefix("./")
        parts = exact.casefold().split("/")
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        tries = [(0, exact), *((index, tail) for tail in tails for index in (1, 2)), (3, parts[-1]), (4, parts[-1])]
        candidates = ([row for row in self._indexes[i].get(key, ()) if row.file != excluding] for i, key in tries)
        rows: list[Row] = next(filter(None, candidates), [])
        if len(files := sorted({row.file for row in rows})) != 1:
            raise LookupError(
                f"“{name}” could be {' or '.join(files[:3])}" if files else f"no photo is named like “{name}”"
            )
        return rows
