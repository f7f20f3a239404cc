"""Turning a grader's steps into revisions, and keeping the list in line with them before the study has them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from psygnal import Signal

from fundus_viewer.review.listing import Listing
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.undo import Change, Step, UndoStack
from fundus_viewer.study.facts import combined_facts
from fundus_viewer.study.revisions import Facts, Line, Revision, own_grading, own_heads


class Recorder:
    saved = Signal()

    def __init__(self, listing: Listing, saver: Saver) -> None:
        self._listing, self._saver = listing, saver
        self._undo = UndoStack()

    @property
    def last_step(self) -> Step | None:
        return self._undo.last

    def forget_steps(self) -> None:
        self._undo = UndoStack()

    def record(self, step: Step) -> None:
        self._undo.record(step)
        self._write(step)

    def undo(self, key: str, line: Line) -> str:
        """Gives the action that was taken back, or nothing."""
        return self._replay("undid", self._undo.undo(key, line))

    def redo(self, key: str, line: Line) -> str:
        return self._replay("redid", self._undo.redo(key, line))

    def save_facts(self, key: str, action: str, facts: Facts) -> None:
        parents = own_heads(self._heads(key), "facts", self._grader)
        self._save({key: Revision.after(parents, self._listing.rows[key].entry, "facts", self._grader, action, facts)})

    def leave_out(self, key: str, left_out: bool) -> None:
        facts = replace(combined_facts(self._heads(key)), left_out=left_out)
        self.save_facts(key, "left out of retraining" if left_out else "took back into retraining", facts)

    @property
    def _grader(self) -> str:
        return self._listing.snapshot.grader

    def _heads(self, key: str) -> Sequence[Revision]:
        return self._listing.snapshot.heads_of(key)

    def _replay(self, verb: str, step: Step | None) -> str:
        if step is None:
            return ""
        # An eye that has been worked on since, in another window or after a grid, keeps that work.
        changes = tuple(
            change
            for change in step.changes
            if own_grading(self._heads(change.key), step.line, self._grader) == change.before
        )
        self._write(Step(f"{verb}: {step.action}", step.line, changes))
        return step.action if changes else ""

    def _write(self, step: Step) -> None:
        changes = [change for change in step.changes if change.key in self._listing.rows]
        if changes:
            self._save({change.key: self._revision(step, change) for change in changes})

    def _revision(self, step: Step, change: Change) -> Revision:
        heads, entry = own_heads(self._heads(change.key), step.line, self._grader), self._listing.rows[change.key].entry
        parents = heads if step.ends_forks else heads[:1]
        return Revision.after(parents, entry, step.line, self._grader, step.action, change.after)

    def _save(self, revisions: Mapping[str, Revision]) -> None:
        """They are by their entry's key."""
        snapshot, by_home = self._listing.snapshot, defaultdict(list)
        for key, revision in revisions.items():
            by_home[snapshot.rows[key].entry.home].append(revision)
        for home, of_study in by_home.items():
            self._saver.save(snapshot.outboxes[home], of_study)
        for key, revision in revisions.items():
            snapshot.take_heads(key, self._heads(key), [revision])
        self._listing.update(snapshot.rows[key].entry for key in revisions)
        self.saved.emit()
