"""What takes more than one row: fellow eyes, visits, and copies of one photo."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.study.rows import Row


class Difference(NamedTuple):
    """This row's vCDR less another's."""

    vcdr: float
    other: Row
    mixed_sources: bool


def difference(row: Row, other: Row | None) -> Difference | None:
    if other is None or row.vcdr is None or other.vcdr is None:
        return None
    return Difference(row.vcdr - other.vcdr, other, row.source != other.source)


def best_photo(rows: Iterable[Row]) -> Row:
    """The photo that stands for a visit: one with a vCDR, reviewed before automatic, the least doubt, then by id."""
    return min(rows, key=lambda row: (row.vcdr is None, not row.reviewed, row.doubt or 0, row.entry.id))


def owner(row: Row) -> tuple[str, str]:
    """Whose eye it is. Where the patient is unknown, only the two eyes of one photo belong together."""
    return ("patient", row.facts.patient) if row.facts.patient else ("photo", row.entry.path)


class Patients:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._eyes: dict[tuple[tuple[str, str], Eye], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        self._copies: dict[tuple[str, int], list[Row]] = defaultdict(list)
        shared = {row.entry.path for row in rows if row.entry.part}
        for row in rows:
            if row.eye and (row.facts.patient or row.entry.path in shared):
                self._eyes[owner(row), row.eye][row.facts.visit].append(row)
            if row.entry.fingerprint and not row.entry.missing:
                self._copies[row.entry.fingerprint, row.entry.part].append(row)
        self._best = {
            key: {day: best_photo(photos) for day, photos in visits.items()} for key, visits in self._eyes.items()
        }
        self._patients_of = {
            key: {row.facts.patient for row in rows} - {""} for key, rows in self._copies.items() if len(rows) > 1
        }

    def fellow(self, row: Row) -> Row | None:
        """The other eye at the same visit. Undated photos pair up only when each eye has just one."""
        if row.eye is None:
            return None
        other: Eye = "OS" if row.eye == "OD" else "OD"
        keys = [(owner(row), row.eye), (owner(row), other)]
        visit = row.facts.visit
        if keys[1] not in self._best or (
            not visit and any(len(self._eyes.get(key, {}).get("", ())) > 1 for key in keys)
        ):
            return None
        return self._best[keys[1]].get(visit)

    def visits(self, row: Row, eye: Eye | None = None) -> list[Row]:
        """One photo for each dated visit of this patient's eye, from first to last."""
        eye = eye or row.eye
        best = self._best.get((owner(row), eye), {}) if eye else {}
        return [best[day] for day in sorted(best, key=visit_order) if day]

    def stands_for_visit(self, row: Row) -> bool | None:
        best = self._best.get((owner(row), row.eye), {}).get(row.facts.visit) if row.eye and row.facts.visit else None
        return None if best is None else best.id == row.id

    def change(self, row: Row) -> Difference | None:
        """Since the eye's first measured visit."""
        if not row.facts.visit:
            return None
        first = next((visit for visit in self.visits(row) if visit.vcdr is not None), None)
        return difference(row, first) if first and first.facts.visit != row.facts.visit else None

    def copy_of(self, row: Row) -> Row | None:
        copies = self._copies.get((row.entry.fingerprint, row.entry.part), ())
        return next((copy for copy in copies if copy.id != row.id), None)

    def misfiled(self, row: Row) -> bool:
        """Whether the same picture is filed under more than one patient."""
        return len(self._patients_of.get((row.entry.fingerprint, row.entry.part), ())) > 1


def visit_order(visit: str) -> tuple[int, str]:
    """Visits are ISO dates, or plain numbers where a study has no dates."""
    return len(visit), visit


def visit_position(row: Row) -> float:
    """Where a visit lies on a time axis: its year with a fraction, or its number."""
    if row.facts.visit.isdigit():
        return float(row.facts.visit)
    day = date.fromisoformat(row.facts.visit)
    return day.year + (day.timetuple().tm_yday - 1) / 366


def runs_of_one_source(visits: Sequence[Row]) -> list[list[Row]]:
    measured = [row for row in visits if row.vcdr is not None]
    return [list(run) for _, run in groupby(measured, key=lambda row: row.source)]
