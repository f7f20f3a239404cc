"""Which eyes the list shows, and in what order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fundus_viewer.study.rows import STATUSES, Row, Status

# Places in the list, far enough apart for a doubt to fit between. One number sorts much faster than a pair.
_FAILED, _UNDOUBTED, _UNANALYSED, _REVIEWED = 0.0, 10.0, 20.0, 30.0
_STATUSES_BY_NEED = ("disputed", "failed", "draft", "pending", "automatic", "accepted", "corrected", "ungradable")


def by_need(row: Row) -> float:
    """Failures first, then the most doubted, then the unanalysed, then the reviewed."""
    if row.reviewed:
        return _REVIEWED
    if row.status == "failed":
        return _FAILED
    doubt = row.doubt
    return _UNANALYSED if doubt is None else _UNDOUBTED - doubt


def by_status(row: Row) -> int:
    return _STATUSES_BY_NEED.index(row.status)


def by_vcdr(row: Row) -> float:
    """The largest first, and the unknown last."""
    vcdr = row.vcdr
    return float("inf") if vcdr is None else -vcdr


def by_tilt(row: Row) -> float:
    """The likeliest first. A grader's verdict counts as certain."""
    if row.grading.tilted is None:
        return -(row.tilt_probability or 0.0)
    return -1.0 if row.grading.tilted else 0.0


def _has_status(status: Status) -> Callable[[Row], bool]:
    return lambda row: row.status == status


# Rows start in the order of the names, and ties stay in it.
ORDERS: dict[str, Callable[[Row], float] | None] = {
    "Name": None,
    "Doubt": by_need,
    "Status": by_status,
    "vCDR": by_vcdr,
    "Tilt": by_tilt,
}
FILTERS: dict[str, Callable[[Row], bool | None] | None] = {
    "All": None,
    "Unreviewed": lambda row: not row.reviewed,
    "Doubtful": lambda row: row.doubtful,
    "Flagged": lambda row: row.grading.flagged,
    "Large vCDR": lambda row: row.vcdr_flagged,
    "Tilted": lambda row: row.tilted,
    **{status.capitalize(): _has_status(status) for status in STATUSES},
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
        if key := ORDERS[self.order]:
            rows.sort(key=key)
        return rows
