"""Turning a grader's steps into revisions, and keeping the list in line with them before the study has them."""

from collections.abc import Sequence

from msgspec.structs import replace
from psygnal import Signal

from fundus_viewer.review.listing import Listing
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.undo import Step, UndoStack
from fundus_viewer.study.revisions import Facts, Grading, Line, Revision, own_grading, own_heads
from fundus_viewer.study.ruling import combined_facts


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

    def undo(self, entry_id: str, line: Line) -> str:
        """Gives the action that was taken back, or nothing."""
        return self._replay("undid", self._undo.undo(entry_id, line))

    def redo(self, entry_id: str, line: Line) -> str:
        return self._replay("redid", self._undo.redo(entry_id, line))

    def save_facts(self, entry_id: str, action: str, facts: Facts) -> None:
        self._save([self._revision(entry_id, "facts", action, facts)])

    def leave_out(self, entry_id: str, left_out: bool) -> None:
        facts = replace(combined_facts(self._heads(entry_id)), left_out=left_out)
        self.save_facts(entry_id, "left out of retraining" if left_out else "took back into retraining", facts)

    @property
    def _grader(self) -> str:
        return self._listing.snapshot.perspective.viewer.grader

    def _heads(self, entry_id: str) -> Sequence[Revision]:
        return self._listing.snapshot.heads_of(entry_id)

    def _replay(self, verb: str, step: Step | None) -> str:
        if step is None:
            return ""
        # An eye that has been worked on since, in another window or after a grid, keeps that work.
        changes = tuple(
            change
            for change in step.changes
            if own_grading(self._heads(change.entry), step.line, self._grader) == change.before
        )
        self._write(Step(f"{verb}: {step.action}", step.line, changes))
        return step.action if changes else ""

    def _write(self, step: Step) -> None:
        changes = [change for change in step.changes if change.entry in self._listing.rows]
        if changes:
            self._save([self._revision(change.entry, step.line, step.action, change.after) for change in changes])

    def _revision(self, entry_id: str, line: Line, action: str, state: Grading | Facts) -> Revision:
        parents = own_heads(self._heads(entry_id), line, self._grader)
        return Revision.after(parents, self._listing.rows[entry_id].entry, line, self._grader, action, state)

    def _save(self, revisions: Sequence[Revision]) -> None:
        self._saver.save(revisions)
        for revision in revisions:
            self._listing.snapshot.take_heads(revision.entry, self._heads(revision.entry), [revision])
        self._listing.update(self._listing.rows[revision.entry].entry for revision in revisions)
        self.saved.emit()
