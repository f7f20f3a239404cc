"""A grader at work in a study: which eye is on screen, and the way from a decision to the recorder."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Concatenate, ParamSpec

from msgspec.structs import replace
from psygnal import Signal

from fundus_viewer.review import decisions
from fundus_viewer.review.decisions import Decision
from fundus_viewer.review.listing import Listing
from fundus_viewer.review.loading import LoadedEye
from fundus_viewer.review.recorder import Recorder
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.review.undo import Change, Step
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.perspective import Viewer
from fundus_viewer.study.revisions import Facts, Line, Revision
from fundus_viewer.study.rows import Row
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.style.style import Style

Details = ParamSpec("Details")
Decide = Callable[Concatenate[ShownEye, Details], Decision | None]


def last_eye_key(grader: str) -> str:
    """The study's property that holds where this grader left off."""
    return f"place {grader.casefold()}"


class Session:
    moved = Signal()  # the current eye needs loading: it is another, or newly analysed
    changed = Signal()

    def __init__(self, study: Study, snapshot: Snapshot, saver: Saver) -> None:
        self.study, self.saver, self.listing = study, saver, Listing(snapshot)
        self.recorder = Recorder(self.listing, saver)
        self.recorder.saved.connect(self._show_again)
        self.current: str | None = None
        self.shown: ShownEye | None = None  # None until the current eye has loaded
        self.adjudicating = False
        self._arrived_by: Step | None = None  # the acceptance that moved on to this eye
        self._changing_grader = False
        self._analysed: deque[tuple[float, Entry]] = deque(maxlen=5000)  # what a slow reload may have missed

    @property
    def settings(self) -> Settings:
        return self.listing.snapshot.perspective.settings

    @property
    def viewer(self) -> Viewer:
        return self.listing.snapshot.perspective.viewer

    @property
    def line(self) -> Line:
        return "adjudication" if self.adjudicating else "grading"

    @property
    def row(self) -> Row | None:
        return self.listing.rows.get(self.current or "")

    @property
    def editable(self) -> ShownEye | None:
        """Nothing is decided about a photo that is not on screen."""
        return self.shown if self.shown and self.shown.loaded.pyramid else None

    # Which eye is on screen, and as what.

    def go_to(self, entry_id: str | None) -> None:
        if entry_id and entry_id in self.listing.rows and entry_id != self.current:
            self.current, self.shown, self._arrived_by = entry_id, None, None
            self.listing.hold(None)
            self.saver.remember(last_eye_key(self.viewer.grader), entry_id)
            self.moved.emit()
            self.changed.emit()

    def step(self, by: int) -> None:
        self.go_to(self.listing.neighbour(self.current, by))

    def show(self, loaded: LoadedEye) -> None:
        """An eye that arrives after the grader has moved on is dropped."""
        entry = loaded.entry
        if entry.id != self.current or self.row is None or self._changing_grader:
            return
        if loaded.heads is not None:  # they bring what other windows have saved, but may lack our latest
            self.listing.snapshot.take_heads(entry.id, loaded.heads, self.saver.unseen_since(loaded.read_at, entry.id))
        if loaded.pyramid and not entry.fingerprint:
            entry = entry.identified(loaded.pyramid.photo)
        self.listing.update([entry])
        if entry.model:
            self.listing.hold(entry.id)
        self.shown = self.as_shown(loaded)
        self.changed.emit()

    def as_shown(self, loaded: LoadedEye, style: Style | None = None) -> ShownEye:
        snapshot, entry_id = self.listing.snapshot, loaded.entry.id
        heads = self.viewer.sees(snapshot.heads_of(entry_id))
        perspective = snapshot.perspective.in_style(style) if style else snapshot.perspective_on(entry_id)
        return ShownEye(snapshot.rows[entry_id].entry, loaded, heads, self.line, perspective)

    def set_adjudicating(self, on: bool) -> None:
        self.adjudicating = on and not self.viewer.masked
        self._show_again()

    # News from the study.

    def take_analysed(self, entries: Sequence[Entry]) -> None:
        self._analysed.extend((time.monotonic(), entry) for entry in entries)
        self.listing.update(entries)
        if any(entry.id == self.current for entry in entries):
            self.moved.emit()

    def reload(self, snapshot: Snapshot) -> None:
        viewer, style_as_read = snapshot.perspective.viewer, snapshot.perspective.style
        if (viewer, snapshot.perspective.settings) == (self.viewer, self.settings) and self.current in snapshot.rows:
            snapshot.held = self.listing.snapshot.held
        self._catch_up(snapshot)
        if viewer != self.viewer:
            self.shown = None
            self.recorder.forget_steps()
        self._changing_grader = False
        self.adjudicating = self.adjudicating and not viewer.masked
        self.listing.replace(snapshot)
        if snapshot.perspective.style is not style_as_read:
            self.listing.style_changed.emit()
        if self.row is None:
            self.current = self.shown = None
            self.step(1)
        self.moved.emit()
        self.changed.emit()

    def change_grader(self, grader: str) -> None:
        """Nothing can be edited until `reload` brings the study as this grader may see it."""
        if grader != self.viewer.grader:
            self.shown, self._changing_grader = None, True
            self.recorder.forget_steps()
            self.changed.emit()

    # Deciding.

    def decide(self, decide: Decide[Details], *details: Details.args, **named: Details.kwargs) -> None:
        """Apply one of `review.decisions` to the eye on screen."""
        if self.editable and (decision := decide(self.editable, *details, **named)):
            self._record(self.editable, decision)

    def decide_and_go_on(self, decide: Decide[Details], *details: Details.args, **named: Details.kwargs) -> bool:
        """False when it does not apply, as there may be nothing to accept."""
        if not (self.editable and (decision := decide(self.editable, *details, **named))):
            return False
        step = self._record(self.editable, decision)
        self.step(1)
        self._arrived_by = step
        return True

    def accept_in_grid(self, eyes: Sequence[LoadedEye], styles: Mapping[str, Style]) -> None:
        """Accept the proposals that were on show, each in its style, for the eyes that are still untouched."""
        changes = []
        listed = (loaded for loaded in eyes if loaded.entry.id in self.listing.rows)
        for shown in (self.as_shown(loaded, styles[loaded.entry.id]) for loaded in listed):
            if not shown.grading.status and (accepted := decisions.accept(shown)):
                changes.append(Change(shown.entry.id, shown.grading, replace(accepted.grading, in_grid=True)))
        if changes:
            self._arrived_by = Step("accepted in the grid", self.line, tuple(changes))
            self.recorder.record(self._arrived_by)

    def restore(self, revision: Revision) -> None:
        """Make an earlier state the newest one. History only ever grows."""
        if isinstance(revision.state, Facts):
            self.recorder.save_facts(revision.entry, decisions.RESTORED, revision.state)
        else:
            self.decide(decisions.restore, revision)

    def undo(self) -> str:
        """Undo on this eye, or take back the acceptance that led here. Gives the action, or nothing."""
        entry_id = self.current or ""
        if self._arrived_by and self._arrived_by is self.recorder.last_step:
            entry_id = self._arrived_by.changes[0].entry
        action = self.recorder.undo(entry_id, self.line)
        self.go_to(entry_id)
        return action

    def redo(self) -> str:
        return self.recorder.redo(self.current or "", self.line)

    def _record(self, shown: ShownEye, decision: Decision) -> Step | None:
        joins_a_fork = len(shown.own_heads) > 1
        if decision.grading == shown.grading and not joins_a_fork:
            return None
        step = Step(decision.action, self.line, (Change(shown.entry.id, shown.grading, decision.grading),))
        self.recorder.record(step)
        return step

    def _show_again(self) -> None:
        if self.shown:
            self.shown = self.as_shown(self.shown.loaded)
            self.changed.emit()

    def _catch_up(self, snapshot: Snapshot) -> None:
        """Add what has been analysed or decided while the snapshot was being read."""
        changed = {entry.id: entry for moment, entry in self._analysed if moment >= snapshot.read_at}
        unseen = self.saver.unseen_since(snapshot.read_at)
        for entry_id in {revision.entry for revision in unseen}:
            if row := snapshot.rows.get(entry_id):
                ours = [revision for revision in unseen if revision.entry == entry_id]
                snapshot.take_heads(row.id, snapshot.heads_of(row.id), ours)
                changed.setdefault(row.id, row.entry)
        snapshot.update(list(changed.values()))
