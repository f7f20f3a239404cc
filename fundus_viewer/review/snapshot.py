"""A study as one viewer sees it, held in memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.perspective import Perspective, Viewer
from fundus_viewer.study.revisions import Revision, with_revisions
from fundus_viewer.study.rows import Row, make_row
from fundus_viewer.study.store import Study


class Snapshot:
    """Making one takes a while, so it is done off the window's thread."""

    def __init__(self, study: Study, grader: str, is_lead: bool, only: Sequence[Entry] | None = None) -> None:
        self.read_at = time.monotonic()
        settings = study.settings()
        self.perspective = Perspective(settings, study.scope, Viewer.in_study(settings, grader, is_lead))
        self._heads = study.heads(None if only is None else [entry.id for entry in only])
        self.rows: dict[str, Row] = {}  # by entry id, in the order of the names
        self._sharing: dict[str, set[str]] = defaultdict(set)  # entry ids, by what they have in common
        for entry in sorted(study.entries() if only is None else only, key=name_order):
            self.update(entry)

    def heads_of(self, entry_id: str) -> Sequence[Revision]:
        return self._heads.get(entry_id, ())

    def take_heads(self, entry_id: str, heads: Sequence[Revision], newer: Iterable[Revision]) -> None:
        """The entry's row follows at its next `update`."""
        self._heads[entry_id] = with_revisions(heads, newer)

    def update(self, entry: Entry) -> None:
        row = self.rows[entry.id] = make_row(entry, self.heads_of(entry.id), self.perspective)
        for key in _shareable(row):
            self._sharing[key].add(entry.id)

    def put_second_eyes_in_place(self) -> None:
        """New rows are at the end, and a photo's second eye belongs after its first."""
        seconds = {row.entry.first_eye_id: row for row in self.rows.values() if row.entry.is_second_eye}
        in_order: dict[str, Row] = {}
        for row in self.rows.values():
            in_order.setdefault(row.id, row)
            if second := seconds.get(row.id):
                in_order.setdefault(second.id, second)
        self.rows = in_order

    def related(self, row: Row) -> list[Row]:
        """The rows that share the patient, the file or the picture with this one."""
        entry_ids = {entry_id for key in _shareable(row) for entry_id in self._sharing[key]}
        return [self.rows[entry_id] for entry_id in entry_ids]


def _shareable(row: Row) -> list[str]:
    """A patient's id that happens to equal a path or a fingerprint only adds a row that is then ignored."""
    return [key for key in (row.facts.patient, row.entry.path, row.entry.fingerprint) if key]
