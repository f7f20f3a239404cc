"""A study as one viewer sees it, held in memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.perspective import Perspective, Viewer
from fundus_viewer.study.revisions import Revision, with_revisions
from fundus_viewer.study.rows import Row, make_row, make_rows, restyled
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import Teaching


class Snapshot:
    """Making one takes a while, so it is done off the window's thread.

    The style follows each grading at once. Rows get it at their next `update`, or through `take_restyled`.
    """

    def __init__(self, study: Study, grader: str, is_lead: bool, only: Sequence[Entry] | None = None) -> None:
        self.read_at = time.monotonic()
        settings = study.settings()
        plain = Perspective(settings, study.scope, Viewer.in_study(settings, grader, is_lead))
        self._heads = study.heads(None if only is None else [entry.id for entry in only])
        self._teaching = Teaching(study, plain, self._heads if only is None else None)
        self.perspective = plain.in_style(self._teaching.style())
        self.held: dict[str, Perspective] = {}  # the eye on screen keeps the style that it came with
        self.rows: dict[str, Row] = {}  # by entry id, in the order of the names
        self._sharing: dict[str, set[str]] = defaultdict(set)  # entry ids, by what they have in common
        self._make_rows(sorted(study.entries() if only is None else only, key=name_order))

    def heads_of(self, entry_id: str) -> Sequence[Revision]:
        return self._heads.get(entry_id, ())

    def perspective_on(self, entry_id: str) -> Perspective:
        return self.held.get(entry_id, self.perspective)

    def take_heads(self, entry_id: str, heads: Sequence[Revision], newer: Iterable[Revision]) -> None:
        """The entry's row follows at its next `update`."""
        self._heads[entry_id] = with_revisions(heads, newer)

    def update(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._teaching.take(entry, self.heads_of(entry.id))
        self.perspective = self.perspective.in_style(self._teaching.style())
        self._make_rows(entries)

    def take_restyled(self, before: Sequence[Row], after: Sequence[Row]) -> None:
        """Rows that were restyled on another thread. One that has changed meanwhile stays."""
        for old, new in zip(before, after, strict=True):
            if self.rows.get(old.id) is old and old.id not in self.held:
                self.rows[old.id] = new

    def up_to_date(self, entry_ids: Sequence[str]) -> list[Row]:
        """For rows that cannot wait for the rest to be restyled."""
        rows = (self.rows[entry_id] for entry_id in entry_ids)
        stale = [row for row in rows if row.perspective is not self.perspective]
        self.take_restyled(stale, restyled(stale, self.perspective))
        return [self.rows[entry_id] for entry_id in entry_ids]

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
        return self.up_to_date(list({entry_id for key in _shareable(row) for entry_id in self._sharing[key]}))

    def _make_rows(self, entries: Sequence[Entry]) -> None:
        for row in make_rows(entries, self._heads, self.perspective):
            self.rows[row.id] = row
            for key in _shareable(row):
                self._sharing[key].add(row.id)
        for entry_id, perspective in self.held.items():
            self.rows[entry_id] = make_row(self.rows[entry_id].entry, self.heads_of(entry_id), perspective)


def _shareable(row: Row) -> list[str]:
    """A patient's id that happens to equal a path or a fingerprint only adds a row that is then ignored."""
    return [key for key in (row.facts.patient, row.entry.path, row.entry.fingerprint) if key]
