"""The list of eyes: its rows, their order and the filter."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fundus_viewer.review.events import Event
from fundus_viewer.study.records import Entry, Revision, Settings
from fundus_viewer.study.rows import STATUSES, Row, Viewer, make_row, name_order
from fundus_viewer.study.store import Study

_STATUS_RANK = {status: rank for rank, status in enumerate(("disputed", "failed", "draft", *STATUSES)[::-1])}

# Sorting is stable, so ties stay in the order of the names.
ORDERS: dict[str, Callable[[Row], Any] | None] = {
    "Name": None,
    "Doubt": lambda row: (
        2 if row.reviewed else -2 if row.status == "failed" else 1 if row.doubt is None else -row.doubt
    ),
    "Status": lambda row: -_STATUS_RANK[row.status],
    "vCDR": lambda row: 1 if (vcdr := row.vcdr) is None else -vcdr,
    "Tilt": lambda row: -(row.tilt_probability or 0) if row.grading.tilted is None else -row.grading.tilted,
}


def _has_status(status: str) -> Callable[[Row, Settings], bool]:
    return lambda row, settings: row.status == status


FILTERS: dict[str, Callable[[Row, Settings], object]] = {
    "All": lambda row, settings: True,
    "Unreviewed": lambda row, settings: not row.reviewed,
    "Doubtful": lambda row, settings: row.doubtful,
    "Flagged": lambda row, settings: row.grading.flagged,
    "Large vCDR": lambda row, settings: row.vcdr_flagged(settings),
    "Tilted": lambda row, settings: row.tilted,
    **{status.capitalize(): _has_status(status) for status in STATUSES},
}


@dataclass(frozen=True)
class Selection:
    order: str = "Name"
    filter: str = "All"
    text: str = ""
    vcdr_range: tuple[float, float] | None = None


@dataclass
class Snapshot:
    """A study as one viewer sees it. Making one takes a while, so it is done off the window's thread."""

    settings: Settings
    viewer: Viewer
    read_at: float
    heads: dict[str, list[Revision]] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)  # in the order of the names
    kin: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    def read(cls, study: Study, grader: str, lead: bool, only: Sequence[Entry] | None = None) -> "Snapshot":
        read_at, settings = time.monotonic(), study.settings()
        viewer = Viewer(grader, settings.masked and not lead, settings.hide_model and not lead)
        heads = (
            study.heads() if only is None else {key: found for e in only for key, found in study.heads(e.id).items()}
        )
        snapshot = cls(settings, viewer, read_at, heads)
        for entry in sorted(study.entries() if only is None else only, key=name_order):
            snapshot.update(entry, study.scope)
        return snapshot

    def update(self, entry: Entry, scope: str) -> None:
        visible = self.viewer.sees(self.heads.get(entry.id, ()))
        row = self.rows[entry.id] = make_row(entry, visible, self.settings, scope, self.viewer.hide_model)
        for key in _kinship(row):
            self.kin[key][entry.id] = None


def _kinship(row: Row) -> list[str]:
    """A patient's id that happens to equal a path or a fingerprint only adds a row that is then ignored."""
    return [key for key in (row.facts.patient, row.entry.path, row.entry.fingerprint) if key]


def with_revisions(heads: Sequence[Revision], revisions: Iterable[Revision]) -> list[Revision]:
    """An entry's heads once these revisions, which the study may hold already, are added."""
    known = {revision.id: revision for revision in [*heads, *revisions]}
    followed = {parent for revision in known.values() for parent in revision.parents}
    return [revision for revision in known.values() if revision.id not in followed]


class Listing:
    """Rows keep their place while they change, so that the list never shifts under the grader."""

    def __init__(self, snapshot: Snapshot, scope: str) -> None:
        self.reordered: Event[[]] = Event()
        self.rows_changed: Event[[]] = Event()
        self.selection, self._scope = Selection(), scope
        self.replace(snapshot)

    @property
    def rows(self) -> dict[str, Row]:
        return self.snapshot.rows

    def replace(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.reviewed = sum(row.reviewed for row in snapshot.rows.values())
        self.select(self.selection)

    def select(self, selection: Selection) -> None:
        self.selection, settings = selection, self.snapshot.settings
        rows = list(self.rows.values())
        if selection.filter != "All":
            passes = FILTERS[selection.filter]
            rows = [row for row in rows if passes(row, settings)]
        if text := selection.text.strip().casefold():
            rows = [row for row in rows if text in row.file.casefold() or text in row.facts.patient.casefold()]
        if selection.vcdr_range:
            low, high = selection.vcdr_range
            rows = [row for row in rows if row.vcdr is not None and low <= min(round(row.vcdr, 3), 0.999) < high]
        if key := ORDERS[selection.order]:
            rows.sort(key=key)
        self.order = [row.id for row in rows]
        self.positions = dict(zip(self.order, range(len(rows)), strict=True))
        self.reordered.emit()

    def update(self, entries: Iterable[Entry]) -> None:
        added = False
        for entry in entries:
            before = self.rows.get(entry.id)
            self.snapshot.update(entry, self._scope)
            self.reviewed += self.rows[entry.id].reviewed - bool(before and before.reviewed)
            added |= before is None
        if added:  # the second eye of a photo goes after its first
            rows = self.rows
            self.snapshot.rows = {key: rows[key] for key in _with_second_eyes_in_place(rows)}
            self.select(self.selection)
        self.rows_changed.emit()

    def related(self, entry_id: str) -> list[Row]:
        """The rows that share the patient, the file or the picture with this one."""
        keys = _kinship(self.rows[entry_id]) if entry_id in self.rows else ()
        return [self.rows[other] for other in {other for key in keys for other in self.snapshot.kin[key]}]

    def neighbour(self, entry_id: str | None, step: int) -> str | None:
        position = self.positions[entry_id] + step if entry_id in self.positions and entry_id else 0
        return self.order[position] if 0 <= position < len(self.order) else None

    def next_unreviewed(self, entry_id: str | None) -> str | None:
        start = self.positions.get(entry_id or "", -1) + 1
        return next((key for key in self.order[start:] + self.order[:start] if not self.rows[key].reviewed), None)


def _with_second_eyes_in_place(rows: dict[str, Row]) -> Iterable[str]:
    for key, row in rows.items():
        if not row.entry.part or key.removesuffix("-2") not in rows or not key.endswith("-2"):
            yield key
            if f"{key}-2" in rows:
                yield f"{key}-2"
