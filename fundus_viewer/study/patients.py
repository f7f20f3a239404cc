"""What takes more than one row: fellow eyes, visits, and copies of one photo."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Eye, other_eye
from fundus_viewer.study.entries import photos_of_both_eyes
from fundus_viewer.study.rows import Row

Owner = tuple[str, str, str]  # the study's home, what stands for the patient, and its value
UNDATED = ""
STYLE_STRETCH = (0.6, 1.25)  # what one style does to differences, at the least and the most


class Difference(NamedTuple):
    """One row's vCDR less another's."""

    vcdr: float
    mixed_sources: bool
    leaves_out_style: bool


def difference(row: Row, other: Row | None) -> Difference | None:
    if other is None or row.vcdr is None or other.vcdr is None:
        return None
    gap = row.vcdr - other.vcdr
    held = _within_what_the_model_sees(gap, row, other)
    leaves_out_style = round(held - gap, 3) != 0
    return Difference(held, row.source != other.source or leaves_out_style, leaves_out_style)


def _within_what_the_model_sees(gap: float, row: Row, other: Row) -> float:
    """Between two cups that nobody drew, a change of style may shrink or stretch a difference, but never make one."""
    if row.style == other.style or row.model != other.model:
        return gap
    if (plain := row.vcdr_without_style) is None or (others_plain := other.vcdr_without_style) is None:
        return gap
    least, most = sorted(factor * (plain - others_plain) for factor in STYLE_STRETCH)
    return min(max(gap, least), most)


def best_photo(rows: Iterable[Row]) -> Row:
    """The photo that stands for a visit: one with a vCDR, reviewed before automatic, the least doubt, then by id.

    It is the plain model's doubt, so that no style changes the choice.
    """
    return min(rows, key=lambda row: (row.vcdr is None, not row.reviewed, row.entry.summary.doubt or 0, row.entry.id))


def owner(row: Row) -> Owner:
    """Whose eye it is. Where the patient is unknown, only the two eyes of one photo belong together."""
    home, path = row.entry.place
    return (home, "patient", row.facts.patient) if row.facts.patient else (home, "photo", path)


def _picture(row: Row) -> tuple[str, str]:
    return row.entry.home, row.entry.picture


class Patients:
    def __init__(self, rows: Sequence[Row]) -> None:
        # By whose eye it is, then by visit.
        self._photos: dict[tuple[Owner, Eye], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        self._copies: dict[tuple[str, str], list[Row]] = defaultdict(list)
        self._graded_and_gone: set[tuple[str, str]] = set()  # places
        of_both_eyes = photos_of_both_eyes(row.entry for row in rows)
        for row in rows:
            if row.entry.missing:  # it stands for nothing
                if row.grader:
                    self._graded_and_gone.add(row.entry.place)
                continue
            if row.eye and (row.facts.patient or row.entry.place in of_both_eyes):
                self._photos[owner(row), row.eye][row.facts.visit].append(row)
            if row.entry.fingerprint:
                self._copies[_picture(row)].append(row)
        self._best = {
            eye: {visit: best_photo(photos) for visit, photos in visits.items()} for eye, visits in self._photos.items()
        }
        self._misfiled = {
            picture
            for picture, copies in self._copies.items()
            if len(copies) > 1 and len({row.facts.patient for row in copies if row.facts.patient}) > 1
        }

    def fellow(self, row: Row) -> Row | None:
        """The other eye at the same visit. Undated photos pair up only when each eye has just one."""
        if row.eye is None or row.entry.missing:
            return None
        this, other = (owner(row), row.eye), (owner(row), other_eye(row.eye))
        if other not in self._best:
            return None
        if row.facts.visit == UNDATED and max(self._undated_photos(this), self._undated_photos(other)) > 1:
            return None
        return self._best[other].get(row.facts.visit)

    def visits(self, row: Row, eye: Eye | None = None) -> list[Row]:
        """One photo for each dated visit of this patient's eye, from first to last."""
        best = self._best_photos(row, eye or row.eye)
        return [best[visit] for visit in sorted(best, key=visit_order) if visit != UNDATED]

    def stands_for_visit(self, row: Row) -> bool | None:
        best = self._best_photos(row, row.eye).get(row.facts.visit)
        if row.facts.visit == UNDATED or not (best or row.entry.missing):
            return None
        return best is not None and best.id == row.id

    def change(self, row: Row) -> Difference | None:
        """Since the eye's first measured visit."""
        if row.facts.visit == UNDATED or row.entry.missing:
            return None
        first = next((visit for visit in self.visits(row) if visit.vcdr is not None), None)
        return difference(row, first) if first and first.facts.visit != row.facts.visit else None

    def copy_of(self, row: Row) -> Row | None:
        return next((copy for copy in self._copies.get(_picture(row), ()) if copy.id != row.id), None)

    def warnings(self, row: Row) -> list[str]:
        warnings = [row.scale_warning] if row.scale_warning else []
        if self._misfiled and _picture(row) in self._misfiled:
            warnings.append("the same photo is filed under another patient")
        if row.entry.place in self._graded_and_gone and not (row.entry.missing or row.reviewed):
            warnings.append("a picture that was graded under this name is gone, and this is another")
        return warnings

    def _best_photos(self, row: Row, eye: Eye | None) -> dict[str, Row]:
        return self._best.get((owner(row), eye), {}) if eye else {}

    def _undated_photos(self, eye: tuple[Owner, Eye]) -> int:
        return len(self._photos.get(eye, {}).get(UNDATED, ()))


def visit_order(visit: str) -> tuple[int, str]:
    """Visits are ISO dates, or plain numbers where a study has no dates. Of two numbers, the shorter is less."""
    return len(visit), visit


def visit_position(row: Row) -> float:
    """Where a visit lies on a time axis: its year with a fraction, or its number."""
    if row.facts.visit.isdigit():
        return float(row.facts.visit)
    day = date.fromisoformat(row.facts.visit)
    return day.year + (day.timetuple().tm_yday - 1) / 366


def runs_of_one_source(visits: Sequence[Row]) -> list[list[Row]]:
    runs: list[list[Row]] = []
    for row in visits:
        step = difference(row, runs[-1][-1]) if runs else None
        if step and not step.mixed_sources:
            runs[-1].append(row)
        elif row.vcdr is not None:
            runs.append([row])
    return runs
