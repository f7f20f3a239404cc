"""Which eyes the list shows, and in what order."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

from fundus_viewer.review.filters import ALL, find_filter
from fundus_viewer.study.form import Form, FormField
from fundus_viewer.study.rows import Row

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


def by_answer(field: FormField, rows: list[Row]) -> list[Row]:
    """To a number field: the largest first, and the unanswered last."""

    def number(row: Row) -> float:
        answer = field.answer_in(row.grading.answers)
        return -math.inf if answer is None else float(answer)

    return sorted(rows, key=number, reverse=True)


# Rows start in the order of the names, and ties stay in it.
Order = Callable[[list[Row]], list[Row]]
_ORDERS: dict[str, Order] = {
    "Name": list,
    "Doubt": by_need,
    "Status": by_status,
    "vCDR": by_vcdr,
    "Tilt": by_tilt,
}


def orders(form: Form) -> dict[str, Order]:
    return _ORDERS | {f"“{field.label}”": partial(by_answer, field) for field in form if field.kind == "number"}


def vcdr_for_ranges(vcdr: float) -> float:
    """As the report rounds it. A range leaves out its upper end, so 1 counts as a little less."""
    return min(round(vcdr, 3), 0.999)


@dataclass(frozen=True)
class Selection:
    order: str = "Name"
    filter: str = ALL
    text: str = ""
    vcdr_range: tuple[float, float] | None = None

    def of(self, all_rows: Iterable[Row], form: Form = ()) -> list[Row]:
        rows = list(all_rows)
        if self.filter != ALL and (passes := find_filter(self.filter, form)):
            rows = [row for row in rows if passes(row)]
        if text := self.text.strip().casefold():
            rows = [row for row in rows if text in _searched(row).casefold()]
        if self.vcdr_range:
            low, high = self.vcdr_range
            rows = [row for row in rows if row.vcdr is not None and low <= vcdr_for_ranges(row.vcdr) < high]
        return orders(form)[self.order](rows)

    def within(self, form: Form) -> "Selection":
        """Less a filter or an order on a field that has changed."""
        return replace(
            self,
            filter=self.filter if find_filter(self.filter, form) else ALL,
            order=self.order if self.order in orders(form) else Selection.order,
        )


def _searched(row: Row) -> str:
    searched = f"{row.file}\n{row.facts.patient}\n{row.grading.note}"
    for _, answer in row.grading.answers:
        searched += f"\n{answer}" if isinstance(answer, str) else ""
    return searched
