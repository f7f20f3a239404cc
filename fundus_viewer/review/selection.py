"""Which eyes the list shows, and in what order."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter

from fundus_viewer.study.rows import STATUSES, Row, Status

_STATUSES_BY_NEED = ("disputed", "failed", "draft", "pending", "automatic", "accepted", "corrected", "ungradable")


def by_need(rows: list[Row]) -> list[Row]:
    """Failures first, then the most doubted, then the unanalysed, then those that nobody need look at."""
    failed, doubted, unanalysed, reviewed = [], [], [], []
    for row in rows:
        if not row.awaits_review:
            reviewed.append(row)
        elif row.status == "failed":
            failed.append(row)
        elif row.doubt is None:
            unanalysed.append(row)
        else:
            doubted.append(row)
    return failed + sorted(doubted, key=attrgetter("doubt"), reverse=True) + unanalysed + reviewed


def by_status(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: _STATUSES_BY_NEED.index(row.status))


def by_vcdr(rows: list[Row]) -> list[Row]:
    """The largest first, and the unknown last."""
    return sorted(rows, key=lambda row: -math.inf if (vcdr := row.vcdr) is None else vcdr, reverse=True)


def by_tilt(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=_chance_of_tilt, reverse=True)


def _chance_of_tilt(row: Row) -> float:
    verdict = row.grading.tilted
    if verdict is None:
        return row.tilt_probability or 0.0
    return 1.0 if verdict else 0.0


def _has_status(status: Status) -> Callable[[Row], bool]:
    return lambda row: row.status == status


# Rows start in the order of the names, and ties stay in it.
ORDERS: dict[str, Callable[[list[Row]], list[Row]]] = {
    "Name": list,
    "Doubt": by_need,
    "Status": by_status,
    "vCDR": by_vcdr,
    "Tilt": by_tilt,
}
FILTERS: dict[str, Callable[[Row], bool | None] | None] = {
    "All": None,
    "Unreviewed": lambda row: row.awaits_review,
    "Needs a ruling": lambda row: bool(row.ruling.questions),
    "Doubtful": lambda row: row.doubtful,
    "Flagged": lambda row: row.grading.flagged,
    "Large vCDR": lambda row: row.vcdr_flagged,
    "Tilted": lambda row: row.tilted,
    **{status.capitalize(): _has_status(status) for status in STATUSES},
    "Draft": lambda row: row.status == "draft" or bool(row.ruling.drafting),
}


def vcdr_for_ranges(vcdr: float) -> float:
    """As the report rounds it. A range leaves out its upper end, so 1 counts as a little less."""
    return min(round(vcdr, 3), 0.999)


@dataclass(frozen=True)
class Selection:
    order: str = "Name"
    filter: str = "All"
    text: str = ""
    vcdr_range: tuple[float, float] | None = None

    def of(self, all_rows: Iterable[Row]) -> list[Row]:
        rows = list(all_rows)
        if passes := FILTERS[self.filter]:
            rows = [row for row in rows if passes(row)]
        if text := self.text.strip().casefold():
            rows = [row for row in rows if text in row.file.casefold() or text in row.facts.patient.casefold()]
        if self.vcdr_range:
            low, high = self.vcdr_range
            rows = [row for row in rows if row.vcdr is not None and low <= vcdr_for_ranges(row.vcdr) < high]
        return ORDERS[self.order](rows)
