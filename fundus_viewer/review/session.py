"""A grader at work in a study: the current eye, and every decision about it."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fundus_viewer.anatomy.analysis import Analysis, Outlines, called_tilted
from fundus_viewer.review.events import Event
from fundus_viewer.review.listing import Listing, Snapshot, with_revisions
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.sheets import Sheet
from fundus_viewer.review.undo import Change, Step, UndoStack
from fundus_viewer.review.workspace import Workspace
from fundus_viewer.study.records import MAX_NOTE, Entry, Grading, Line, Revision, Settings, own_heads
from fundus_viewer.study.rows import Row, Viewer
from fundus_viewer.study.ruling import combined_facts
from fundus_viewer.study.store import Study, identified


def place_key(grader: str) -> str:
    return f"place {grader.casefold()}"


def _after(value: Any, cycle: list[Any]) -> Any:
    return cycle[(cycle.index(value) + 1) % len(cycle)]


class Session:
    def __init__(self, study: Study, snapshot: Snapshot, saver: Saver) -> None:
        self.study, self.saver = study, saver
        self.listing = Listing(snapshot, study.scope)
        self.moved: Event[[]] = Event()  # the current eye needs fetching: it is another, or newly analysed
        self.changed: Event[[]] = Event()
        self.current: str | None = None
        self.work: Workspace | None = None  # None until the current eye's sheet has arrived
        self.adjudicating = False
        self._undo = UndoStack()
        self._left_by: Step | None = None
        self._changing_grader = False
        self._heard: deque[tuple[float, Entry]] = deque(maxlen=5000)  # results that a slow reload may have missed

    @property
    def settings(self) -> Settings:
        return self.listing.snapshot.settings

    @property
    def viewer(self) -> Viewer:
        return self.listing.snapshot.viewer

    @property
    def line(self) -> Line:
        return "adjudication" if self.adjudicating else "grading"

    @property
    def row(self) -> Row | None:
        return self.listing.rows.get(self.current or "")

    @property
    def can_edit(self) -> bool:
        """Nothing is decided about a photo that is not on screen."""
        return self.work is not None and self.work.sheet.pyramid is not None

    def go_to(self, entry_id: str | None) -> None:
        if entry_id in self.listing.rows and entry_id != self.current:
            self.current, self.work, self._left_by = entry_id, None, None
            self.saver.remember_place(place_key(self.viewer.grader), entry_id or "")
            self.moved.emit()
            self.changed.emit()

    def step(self, by: int) -> None:
        self.go_to(self.listing.neighbour(self.current, by))

    def show(self, sheet: Sheet) -> None:
        """Take a fetched sheet. One that arrives after the grader has moved on is dropped."""
        if sheet.entry.id == self.current and self.row and not self._changing_grader:
            self._take_heads(sheet)
            self._refresh(sheet)

    def reload(self, snapshot: Snapshot) -> None:
        for moment, entry in self._heard:
            if moment >= snapshot.read_at:
                snapshot.update(entry, self.study.scope)
        unseen = self.saver.unseen_since(snapshot.read_at)
        for entry_id in {revision.entry for revision in unseen}:
            if row := snapshot.rows.get(entry_id):
                ours = [revision for revision in unseen if revision.entry == entry_id]
                snapshot.heads[entry_id] = with_revisions(snapshot.heads.get(entry_id, ()), ours)
                snapshot.update(row.entry, self.study.scope)
        if snapshot.viewer != self.viewer:
            self._undo, self.work = UndoStack(), None
        self._changing_grader = False
        self.adjudicating &= not snapshot.viewer.masked
        self.listing.replace(snapshot)
        if self.row is None:
            self.current = self.work = None
            self.go_to(self.listing.neighbour(None, 0))
        self.moved.emit()
        self.changed.emit()

    def change_grader(self, grader: str) -> None:
        """Nothing can be edited until `reload` brings the study as this grader may see it."""
        if grader != self.viewer.grader:
            self.work, self._undo, self._changing_grader = None, UndoStack(), True
            self.changed.emit()

    def take_analysed(self, entries: Sequence[Entry]) -> None:
        self._heard.extend((time.monotonic(), entry) for entry in entries)
        self.listing.update(entries)
        if any(entry.id == self.current for entry in entries):
            self.moved.emit()

    def set_adjudicating(self, on: bool) -> None:
        self.adjudicating = on and not self.viewer.masked
        if self.work:
            self._refresh(self.work.sheet)

    def workspace(self, sheet: Sheet) -> Workspace:
        entry = self.listing.rows[sheet.entry.id].entry
        heads = self.viewer.sees(self.listing.snapshot.heads.get(entry.id, ()))
        return Workspace(sheet._replace(entry=entry), heads, self.line, self.viewer, self.settings, self.study.scope)

    def redraw(self, outlines: Outlines | None, action: str) -> None:
        if self.work and outlines != self.work.outlines:
            self._decide(action, self.work.redrawn(outlines))

    def take_pointed(self, entry_id: str, analysis: Analysis) -> None:
        if self.work and entry_id == self.current and analysis.outlines:
            self._decide("pointed out the disc", self.work.pointed_at(analysis))

    def reset(self) -> None:
        if self.work and self.work.grading.status:
            self._decide("reset to the proposal", self.work.reset())

    def mark_no_cup(self) -> None:
        if self.work and self.work.outlines:
            self.redraw(Outlines(self.work.outlines.disc, cup_absent=True), "marked no cup")

    def mark(self, action: str, **values: Any) -> None:
        """A verdict or remark. It leaves the outlines, and whether they are final, as they are."""
        if self.work:
            self._decide(action, replace(self.work.grading, **values))

    def toggle_finding(self, name: str) -> None:
        if self.work:
            findings = set(self.work.grading.findings) ^ {name}
            self.mark(
                f"{'marked' if name in findings else 'unmarked'} {name.replace('_', ' ')}",
                findings=tuple(sorted(findings)),
            )

    def toggle_flag(self) -> None:
        if self.work:
            self.mark("unflagged" if self.work.grading.flagged else "flagged", flagged=not self.work.grading.flagged)

    def cycle_tilt(self) -> None:
        """First against the model, as that is why one presses the key; then with it; then no verdict."""
        if self.work:
            by_model = bool(called_tilted(self.work.row.tilt_probability))
            self.mark("gave a tilt verdict", tilted=_after(self.work.grading.tilted, [None, not by_model, by_model]))

    def cycle_eye(self) -> None:
        if self.work:
            known = self.work.row.facts.eye or (self.work.analysis and self.work.analysis.eye)
            self.mark(
                "set the eye",
                eye=_after(self.work.grading.eye, [None, "OS", "OD"] if known == "OD" else [None, "OD", "OS"]),
            )

    def cycle_disc_size(self) -> None:
        if self.work:
            self.mark(
                "set the disc's size",
                disc_size=_after(self.work.grading.disc_size, [None, "small", "average", "large"]),
            )

    def pick_rival(self, number: int) -> None:
        if self.work and number < len(self.work.rivals):
            rival = self.work.rivals[number]
            self._decide(f"took {rival.grader}'s grading", self.work.restored(rival))

    def average_rivals(self) -> None:
        if self.work and (outlines := self.work.average_of_rivals()):
            self.redraw(outlines, "averaged the gradings")

    def write_note(self, text: str) -> None:
        self.mark("wrote a note", note=text.strip()[:MAX_NOTE])

    def accept(self) -> bool:
        """Make the outlines on screen final and move on. False when there is nothing to accept."""
        if not (self.work and self.can_edit and (self.work.outlines or self.work.grading.is_final)):
            return False
        self._finish("accepted", self.work.accepted())
        return True

    def mark_ungradable(self, reason: str) -> None:
        if self.work:
            self._finish("marked ungradable", self.work.ungradable(reason))

    def accept_in_grid(self, sheets: Sequence[Sheet]) -> None:
        """Accept the proposals that were on show, for the eyes that are still untouched."""
        works = [self.workspace(sheet) for sheet in sheets if sheet.entry.id in self.listing.rows]
        changes = [
            Change(work.entry.id, self.line, work.grading, replace(work.accepted(), in_grid=True))
            for work in works
            if work.outlines and not work.grading.status
        ]
        if changes:
            self._left_by = Step("accepted in the grid", tuple(changes))
            self._undo.record(self._left_by)
            self._write(self._left_by)

    def restore(self, revision: Revision) -> None:
        """Make an earlier state the newest one. History only ever grows."""
        if revision.line == "facts":
            self._save([self._revision(revision.entry, "facts", "restored a revision", revision.state)])
        elif self.work:
            self._decide("restored a revision", self.work.restored(revision))

    def leave_out(self, entry_id: str, left_out: bool) -> None:
        facts = replace(combined_facts(self.listing.snapshot.heads.get(entry_id, ())), left_out=left_out)
        self._save(
            [
                self._revision(
                    entry_id, "facts", "left out of retraining" if left_out else "took back into retraining", facts
                )
            ]
        )

    def undo(self) -> str:
        """Undo on this eye, or take back the acceptance that led here. Gives the action, or nothing."""
        left_by = self._left_by if self._left_by is self._undo.last else None
        entry_id = left_by.changes[0].entry if left_by else self.current
        action = self._replay("undid", self._undo.undo(entry_id or "", self.line))
        self.go_to(entry_id)
        return action

    def redo(self) -> str:
        return self._replay("redid", self._undo.redo(self.current or "", self.line))

    def _replay(self, verb: str, step: Step | None) -> str:
        if step is None:
            return ""
        # An eye that has been worked on since, in another window or after a grid, keeps that work.
        changes = tuple(
            change for change in step.changes if self._own_grading(change.entry, change.line) == change.before
        )
        self._write(Step(f"{verb}: {step.action}", changes))
        return step.action if changes else ""

    def _own_grading(self, entry_id: str, line: Line) -> Grading:
        own = own_heads(self.listing.snapshot.heads.get(entry_id, ()), line, self.viewer.grader)
        return own[0].grading if own else Grading()

    def _finish(self, action: str, grading: Grading) -> None:
        step = self._decide(action, grading)
        if self.can_edit:
            self.step(1)
            self._left_by = step

    def _decide(self, action: str, grading: Grading) -> Step | None:
        if not (self.work and self.can_edit) or (grading == self.work.grading and not self.work.forked):
            return None
        step = Step(action, (Change(self.work.entry.id, self.line, self.work.grading, grading),))
        self._undo.record(step)
        self._write(step)
        return step

    def _write(self, step: Step) -> None:
        changes = [change for change in step.changes if change.entry in self.listing.rows]
        self._save([self._revision(change.entry, change.line, step.action, change.after) for change in changes])

    def _revision(self, entry_id: str, line: Line, action: str, state: Any) -> Revision:
        parents = own_heads(self.listing.snapshot.heads.get(entry_id, ()), line, self.viewer.grader)
        return Revision.after(parents, self.listing.rows[entry_id].entry, line, self.viewer.grader, action, state)

    def _save(self, revisions: Sequence[Revision]) -> None:
        if not revisions:
            return
        self.saver.save(revisions)
        heads = self.listing.snapshot.heads
        for revision in revisions:
            heads[revision.entry] = with_revisions(heads.get(revision.entry, ()), [revision])
        self.listing.update(self.listing.rows[revision.entry].entry for revision in revisions)
        if self.work:
            self._refresh(self.work.sheet)

    def _take_heads(self, sheet: Sheet) -> None:
        """Learn what other windows have saved. Our own revisions may not have reached the study when it was read."""
        entry = sheet.entry
        if sheet.heads is not None:
            recent = [revision for revision in self.saver.unseen_since(sheet.read_at) if revision.entry == entry.id]
            self.listing.snapshot.heads[entry.id] = with_revisions(sheet.heads, recent)
        if sheet.pyramid and not entry.fingerprint:
            entry = identified(entry, sheet.pyramid.photo)
        self.listing.update([entry])

    def _refresh(self, sheet: Sheet) -> None:
        self.work = self.workspace(sheet)
        self.changed.emit()
