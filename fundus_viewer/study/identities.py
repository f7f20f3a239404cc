"""Patient, eye and visit from a file-name pattern or from a patient list."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.tables import parse_eye, read_table
from fundus_viewer.study.entries import photos_of_both_eyes
from fundus_viewer.study.photo_finder import PhotoFinder, composed
from fundus_viewer.study.revisions import Facts
from fundus_viewer.study.rows import Row
from fundus_viewer.study.visit_dates import DateOrder, evident_order, order_of, parse_visit
from fundus_viewer.wording import counted, joined

FILE_NAME = "file name"  # as a source
_WHOSE = ("patient", "subject", "participant", "medical record")
_NUMBERS = [f"{whose} {number}" for whose in _WHOSE for number in ("id", "no", "nr", "number", "code")]
_OCCASIONS = ("visit", "exam", "examination", "study", "acquisition", "capture", "photo", "image", "scan")
_DATES = [heading for occasion in _OCCASIONS for heading in (f"{occasion} date", f"date of {occasion}")]
_COLUMNS = {
    "file": ("photo", "image", "file name", "path", "file path", "image name", "image file", "image id", "picture"),
    "patient": ("patient id", "subject", "subject id", "mrn", "id", "pid", "pat id", "pt id", *_NUMBERS),
    "eye": ("laterality", "side", "eye side", "od/os", "left/right"),
    "visit": ("date", "visit date", "exam date", *_DATES, "visit no", "visit number"),
}
_PLACEHOLDERS = {
    "{patient}": r"(?P<patient>[^/]+?)",
    "{eye}": r"(?P<eye>OD|OS|right|left|RE|LE|R|L)",
    "{visit}": r"(?P<visit>\d{4}[-_.]?\d\d[-_.]?\d\d|\d{1,2}[-_.]\d{1,2}[-_.]\d{4}|\d{1,3})",
    "*": r"[^/]*?",
}
_EXTENSION = r"\.[a-z][a-z0-9]{1,4}"


class Identity(NamedTuple):
    patient: str = ""
    eye: Eye | None = None
    visit: str = ""

    def applied_to(self, facts: Facts, source: str) -> Facts:
        for name, value in self._asdict().items():
            if value:
                facts = facts.with_fact(name, value, source)
        return facts


class Identities(NamedTuple):
    by_entry: dict[str, Identity]
    source: str  # as the report names it
    problems: Sequence[str] = ()  # for each line of a list that names no photo, or more than one
    pattern: str = ""
    day_first: bool | None = None
    unused: str = ""  # sentences on what a list has or lacks besides

    def applied_to(self, facts: Facts, row_id: str) -> Facts:
        changed = self.by_entry[row_id].applied_to(facts, self.source)
        if self.pattern and changed != facts:
            return replace(changed, pattern=self.pattern, day_first=self.day_first)
        return changed


def from_pattern(rows: Sequence[Row], pattern: str, order: DateOrder | None = None) -> Identities:
    """The pattern, such as {patient}_{eye}_{visit}, matches the end of the path less its extension."""
    matcher = _compiled(pattern)
    matches = [(row, found.groupdict()) for row in rows if (found := matcher.search(composed(row.file)))]
    order = order or evident_order([cells.get("visit", "") for _, cells in matches])
    of_both_eyes = photos_of_both_eyes(row.entry for row in rows)
    identities = {}
    for row, cells in matches:
        try:
            identities[row.id] = _identity(cells, order)
        except ValueError as error:
            raise FundusError(f"{row.file}: {error}.") from error
        if row.entry.place in of_both_eyes:
            identities[row.id] = identities[row.id]._replace(eye=None)
    return Identities(identities, FILE_NAME, pattern=pattern, day_first={"day": True, "month": False}.get(order or ""))


def identity_in_name(path: str, facts: Facts) -> Identity | None:
    """By the pattern that those facts were read with."""
    if found := _compiled(facts.pattern).search(composed(path)):
        with suppress(ValueError):
            return _identity(found.groupdict(), order_of(facts.day_first))
    return None


def from_list(
    rows: Sequence[Row], folder: Path, path: Path, order: DateOrder | None = None, encoding: str = ""
) -> Identities:
    table, unused = read_table(path, _COLUMNS, key="file", encoding=encoding)
    order = order or evident_order([cells["visit"] for _, cells in table])
    finder = PhotoFinder(rows, folder)
    identities: dict[str, Identity] = {}
    problems = []
    for line, cells in table:
        try:
            identity = _identity(cells, order)
        except ValueError as error:
            raise FundusError(f"{path}, {line}: {error}.") from error
        try:
            eyes = finder.find(cells["file"])
        except LookupError as error:
            problems.append(f"{path.name}, {line}: {error}")
            continue
        if len(eyes) > 1:
            identity = identity._replace(eye=None)
        for row in eyes:
            if identities.setdefault(row.id, identity) != identity:
                raise FundusError(f"{path}, {line}: an earlier line says something else about {row.file}.")
    return Identities(
        identities, "list", problems, unused=joined(" ", _columns_left_out(unused), _without_patient(table))
    )


def _columns_left_out(headings: Sequence[str]) -> str:
    return f"These are not used: {', '.join(f'“{heading}”' for heading in headings)}." if headings else ""


def _without_patient(table: Sequence[tuple[str, dict[str, str]]]) -> str:
    """A merged cell, or a formula that was never calculated, reads as an empty one."""
    lacking = [place for place, cells in table if not cells["patient"]]
    return f"No patient is given in {counted(len(lacking), 'row')}, such as {lacking[0]}." if lacking else ""


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{[^}]*\}|\*)", pattern.strip().replace("\\", "/").replace("{date}", "{visit}"))
    named = [piece for piece in pieces if piece.startswith("{")]
    if not named or not set(named) <= set(_PLACEHOLDERS) or len(set(named)) < len(named):
        raise FundusError("A pattern needs one or more of {patient}, {eye} and {visit}, each once; * matches anything.")
    regex = "".join(_PLACEHOLDERS.get(piece) or re.escape(piece) for piece in pieces)
    return re.compile(rf"(?:^|/){regex}(?:{_EXTENSION})?$", re.IGNORECASE)


def _identity(cells: dict[str, str], order: DateOrder | None) -> Identity:
    # Invisible differences, such as a no-break space, must not split one patient in two.
    patient = re.sub(r"[\s\x00-\x1f\u200b\ufeff]+", " ", composed(cells.get("patient", ""))).strip()
    if re.fullmatch(r"\d[.,]\d+E\+\d+", patient):
        raise ValueError(f"a spreadsheet has rounded the patient id to “{patient}”; format that column as text")
    return Identity(patient, parse_eye(cells.get("eye", "")), parse_visit(cells.get("visit", ""), order))
