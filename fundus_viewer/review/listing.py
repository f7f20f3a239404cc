"""The list of eyes. Rows keep their place while they change, so that it never shifts under the grader."""

from collections.abc import Collection, Iterable, Sequence

from psygnal import Signal

from fundus_viewer.review.selection import Selection
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.form import united
from fundus_viewer.study.rows import Row

ROWS_IN_VIEW = 50


class Listing:
    reordered = Signal()
    rows_changed = Signal()
    style_changed = Signal()  # the rows have yet to follow

    def __init__(self, snapshot: Snapshot) -> None:
        self.selection = Selection()
        self.replace(snapshot)

    @property
    def rows(self) -> dict[str, Row]:
        return self.snapshot.rows

    def replace(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.reviewed = self.awaiting = 0
        self._count(snapshot.rows.values(), 1)
        self.form = united(perspective.settings.form for perspective in snapshot.perspectives.values())
        self.select(self.selection.within(self.form))

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.order = [row.id for row in selection.of(self.rows.values(), self.form)]
        self.positions = dict(zip(self.order, range(len(self.order)), strict=True))
        self.reordered.emit()

    def update(self, entries: Iterable[Entry]) -> None:
        changed = {entry.key: entry for entry in entries}
        count_before = len(self.rows)
        self._count([self.rows[key] for key in changed if key in self.rows], -1)
        has_new_style = self.snapshot.update(list(changed.values()))
        self._count([self.rows[key] for key in changed], 1)
        if len(self.rows) > count_before:
            self.snapshot.put_second_eyes_in_place()
            self.select(self.selection)
        self.rows_changed.emit()
        if has_new_style:
            self.style_changed.emit()

    def hold(self, key: str | None) -> None:
        """Keep this eye in today's style, and let the one that was held catch up."""
        if key not in self.snapshot.held:
            released = list(self.snapshot.held)
            self.snapshot.held = {key: self.snapshot.perspectives[self.rows[key].entry.home]} if key else {}
            self.snapshot.up_to_date(released)

    def take_restyled(self, before: Sequence[Row], after: Sequence[Row]) -> None:
        self.snapshot.take_restyled(before, after)
        self.rows_changed.emit()

    def nearest_first(self) -> list[str]:
        """Every entry's key, beginning with those that are likely to be in view."""
        position = self.positions.get(next(iter(self.snapshot.held), ""), 0)
        return self.order[max(position - ROWS_IN_VIEW, 0) : position + ROWS_IN_VIEW] + list(self.rows)

    def neighbour(self, key: str | None, step: int) -> str | None:
        """From an eye that is not in the list, any step leads to the first."""
        position = self.positions[key] + step if key and key in self.positions else 0
        return self.order[position] if 0 <= position < len(self.order) else None

    def next_unreviewed(self, key: str | None) -> str | None:
        start = self.positions[key] + 1 if key and key in self.positions else 0
        all_round = self.order[start:] + self.order[:start]
        return next((other for other in all_round if self.rows[other].awaits_review), None)

    def _count(self, rows: Collection[Row], sign: int) -> None:
        self.reviewed += sign * sum(row.reviewed for row in rows)
        self.awaiting += sign * sum(row.awaits_review for row in rows)
