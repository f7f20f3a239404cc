"""The list of eyes. Rows keep their place while they change, so that it never shifts under the grader."""

from collections.abc import Iterable

from psygnal import Signal

from fundus_viewer.review.selection import Selection
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.rows import Row


class Listing:
    reordered = Signal()
    rows_changed = Signal()

    def __init__(self, snapshot: Snapshot) -> None:
        self.selection = Selection()
        self.replace(snapshot)

    @property
    def rows(self) -> dict[str, Row]:
        return self.snapshot.rows

    def replace(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.reviewed = sum(row.reviewed for row in snapshot.rows.values())
        self.select(self.selection)

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.order = [row.id for row in selection.of(self.rows.values())]
        self.positions = dict(zip(self.order, range(len(self.order)), strict=True))
        self.reordered.emit()

    def update(self, entries: Iterable[Entry]) -> None:
        count_before = len(self.rows)
        for entry in entries:
            if entry.id in self.rows and self.rows[entry.id].reviewed:
                self.reviewed -= 1
            self.snapshot.update(entry)
            if self.rows[entry.id].reviewed:
                self.reviewed += 1
        if len(self.rows) > count_before:
            self.snapshot.put_second_eyes_in_place()
            self.select(self.selection)
        self.rows_changed.emit()

    def neighbour(self, entry_id: str | None, step: int) -> str | None:
        """From an eye that is not in the list, any step leads to the first."""
        position = self.positions[entry_id] + step if entry_id and entry_id in self.positions else 0
        return self.order[position] if 0 <= position < len(self.order) else None

    def next_unreviewed(self, entry_id: str | None) -> str | None:
        start = self.positions[entry_id] + 1 if entry_id and entry_id in self.positions else 0
        all_round = self.order[start:] + self.order[:start]
        return next((other for other in all_round if not self.rows[other].reviewed), None)
