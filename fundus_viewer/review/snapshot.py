"""An open folder as one grader sees it, held in memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.perspective import Perspective, Viewer
from fundus_viewer.study.revisions import Revision, with_revisions
from fundus_viewer.study.rows import Row, make_row, make_rows, restyled
from fundus_viewer.study.teaching import Teaching


class Snapshot:
    """Making one takes a while, so it is done off the window's thread.

    The style follows each grading at once. Rows get it at their next `update`, or through `take_restyled`.
    """

    def __init__(self, folder: Folder, grader: str, is_lead: bool, only: Sequence[Entry] | None = None) -> None:
        self.folder, self.grader, self.read_at = folder, grader, time.monotonic()
        # These three are by the study's home.
        self.perspectives: dict[str, Perspective] = {}
        self.outboxes = {study.home: Outbox(study) for study in folder.studies}
        self._teachings: dict[str, Teaching] = {}
        # These by the entry's key.
        self.held: dict[str, Perspective] = {}  # the eye on screen keeps the style that it came with
        self.rows: dict[str, Row] = {}  # in the order of the names
        self._heads: dict[str, list[Revision]] = {}
        self._sharing: dict[str, set[str]] = defaultdict(set)  # keys, by what their entries have in common
        for study in folder.studies:
            plain = study.perspective(Viewer.in_study(study.settings(), grader, is_lead))
            heads = study.heads(None if only is None else [entry.id for entry in only if entry.home == study.home])
            self._heads |= heads
            self._teachings[study.home] = teaching = Teaching(study, plain, heads if only is None else None)
            self.perspectives[study.home] = plain.in_style(teaching.style())
        entries = [entry for study in folder.studies for entry in study.entries()] if only is None else only
        self._make_rows(sorted(entries, key=name_order))

    def heads_of(self, key: str) -> Sequence[Revision]:
        return self._heads.get(key, ())

    def perspective_on(self, entry: Entry) -> Perspective:
        return self.held.get(entry.key, self.perspectives[entry.home])

    def take_heads(self, key: str, heads: Sequence[Revision], newer: Iterable[Revision]) -> None:
        """The entry's row follows at its next `update`."""
        self._heads[key] = with_revisions(heads, newer)

    def update(self, entries: Sequence[Entry]) -> bool:
        """True when that has changed a style."""
        before = dict(self.perspectives)
        for entry in entries:
            self._teachings[entry.home].take(entry, self.heads_of(entry.key))
        for home in {entry.home for entry in entries}:
            self.perspectives[home] = before[home].in_style(self._teachings[home].style())
        self._make_rows(entries)
        return any(self.perspectives[home] is not before[home] for home in before)

    def take_restyled(self, before: Sequence[Row], after: Sequence[Row]) -> None:
        """Rows that were restyled on another thread. One that has changed meanwhile stays."""
        for old, new in zip(before, after, strict=True):
            if self.rows.get(old.id) is old and old.id not in self.held:
                self.rows[old.id] = new

    def up_to_date(self, keys: Sequence[str]) -> list[Row]:
        """For rows that cannot wait for the rest to be restyled."""
        rows = (self.rows[key] for key in keys)
        stale = [row for row in rows if row.perspective is not self.perspectives[row.entry.home]]
        self.take_restyled(stale, restyled_by_study(stale, self.perspectives))
        return [self.rows[key] for key in keys]

    def put_second_eyes_in_place(self) -> None:
        """New rows are at the end, and a photo's second eye belongs after its first."""
        seconds = {
            row.entry.home + row.entry.first_eye_id: row for row in self.rows.values() if row.entry.is_second_eye
        }
        in_order: dict[str, Row] = {}
        for row in self.rows.values():
            in_order.setdefault(row.id, row)
            if second := seconds.get(row.id):
                in_order.setdefault(second.id, second)
        self.rows = in_order

    def related(self, row: Row) -> list[Row]:
        """The rows that share the patient, the file or the picture with this one."""
        return self.up_to_date(list({key for shared in _shareable(row) for key in self._sharing[shared]}))

    def _make_rows(self, entries: Sequence[Entry]) -> None:
        for home, of_study in groupby(entries, key=attrgetter("home")):
            for row in make_rows(list(of_study), self._heads, self.perspectives[home]):
                self.rows[row.id] = row
                for shared in _shareable(row):
                    self._sharing[shared].add(row.id)
        for key, perspective in self.held.items():
            self.rows[key] = make_row(self.rows[key].entry, self.heads_of(key), perspective)


def restyled_by_study(rows: Sequence[Row], perspectives: Mapping[str, Perspective]) -> list[Row]:
    runs = groupby(rows, key=attrgetter("entry.home"))
    return [row for home, of_study in runs for row in restyled(list(of_study), perspectives[home])]


def _shareable(row: Row) -> list[str]:
    """A patient's id that happens to equal a path, or one in another study, only adds a row that is then ignored."""
    return [value for value in (row.facts.patient, row.entry.path, row.entry.fingerprint) if value]
