"""A grader at work in a study: which eye is on screen, and the way from a decision to the recorder."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec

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
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.locating import place_key
from fundus_viewer.study.outbox import SettingsChange
from fundus_viewer.study.perspective import Viewer
from fundus_viewer.study.revisions import Facts, Line, Revision, joined_remarks
from fundus_viewer.study.rows import Row
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.style.style import Style

Details = ParamSpec("Details")
Decide = Callable[Concatenate[ShownEye, Details], Decision | None]


def last_eye_place(folder: Folder, grader: str) -> tuple[Study, str]:
    """The study, and its property, that hold where this grader left off."""
    first = folder.studies[0]
    seen_from = f" from {place_key(folder.path)}" if first.home else ""
    return first, f"place {grader.casefold()}{seen_from}"


class Session:
    leaving = Signal()  # what is being typed about the current eye has to be saved now
    moved = Signal()  # the current eye needs loading: it is another, or newly analysed
    changed = Signal()

    def __init__(self, snapshot: Snapshot, saver: Saver) -> None:
        self.saver, self.listing = saver, Listing(snapshot)
        self.recorder = Recorder(self.listing, saver)
        self.recorder.saved.connect(self._show_again)
        self.current: str | None = None  # an entry's key
        self.shown: ShownEye | None = None  # None until the current eye has loaded
        self._adjudicating = False
        self._arrived_by: Step | None = None  # the acceptance that moved on to this eye
        self._changing_grader = False
        self._analysed: deque[tuple[float, Entry]] = deque(maxlen=5000)  # what a slow reload may have missed

    @property
    def folder(self) -> Folder:
        return self.listing.snapshot.folder

    @property
    def study(self) -> Study:
        """That of the current eye, as are the next two."""
        return self.folder.study_of(self.row.entry) if self.row else self.folder.studies[0]

    @property
    def settings(self) -> Settings:
        return self.settings_of(self.study)

    @property
    def viewer(self) -> Viewer:
        return self.listing.snapshot.perspectives[self.study.home].viewer

    def study_of(self, entry: Entry) -> Study:
        return self.folder.study_of(entry)

    def settings_of(self, study: Study) -> Settings:
        return self.listing.snapshot.perspectives[study.home].settings

    def rows_of(self, study: Study) -> list[Row]:
        rows = list(self.listing.rows.values())
        return [row for row in rows if row.entry.home == study.home] if self.folder.subfolder_studies else rows

    @property
    def adjudicating(self) -> bool:
        return self._adjudicating and not self.viewer.masked

    @property
    def line(self) -> Line:
        return "adjudication" if self.adjudicating else "grading"

    @property
    def is_loading(self) -> bool:
        return self.row is not None and self.shown is None

    @property
    def row(self) -> Row | None:
        return self.listing.rows.get(self.current or "")

    @property
    def editable(self) -> ShownEye | None:
        """Nothing is decided about a photo that is not on screen."""
        return self.shown if self.shown and self.shown.loaded.pyramid else None

    # Which eye is on screen, and as what.

    def go_to(self, key: str | None) -> None:
        if key and key in self.listing.rows and key != self.current:
            self.leaving.emit()
            self.current, self.shown, self._arrived_by = key, None, None
            self.listing.hold(None)
            self.saver.remember(*last_eye_place(self.folder, self.viewer.grader), key)
            self.moved.emit()
            self.changed.emit()

    def step(self, by: int) -> None:
        self.go_to(self.listing.neighbour(self.current, by))

    def show(self, loaded: LoadedEye) -> None:
        """An eye that arrives after the grader has moved on is dropped."""
        entry = loaded.entry
        if entry.key != self.current or self.row is None or self._changing_grader:
            return
        if loaded.heads is not None:  # they bring what other windows have saved, but may lack our latest
            ours = self.saver.unseen_since(loaded.read_at).get(entry.key, ())
            self.listing.snapshot.take_heads(entry.key, loaded.heads, ours)
        if loaded.pyramid and not entry.fingerprint:
            entry = entry.identified(loaded.pyramid.photo)
        self.listing.update([entry])
        if entry.model:
            self.listing.hold(entry.key)
        self.shown = self.as_shown(loaded)
        self.changed.emit()

    def as_shown(self, loaded: LoadedEye, style: Style | None = None) -> ShownEye:
        snapshot = self.listing.snapshot
        entry = snapshot.rows[loaded.entry.key].entry
        perspective = snapshot.perspective_on(entry)
        heads = perspective.viewer.sees(snapshot.heads_of(entry.key))
        return ShownEye(entry, loaded, heads, self.line, perspective.in_style(style) if style else perspective)

    def set_adjudicating(self, on: bool) -> None:
        self.leaving.emit()
        self._adjudicating = on and not self.viewer.masked
        self._show_again()

    # News from the study.

    def take_analysed(self, entries: Sequence[Entry]) -> None:
        entries = [entry for entry in entries if self.folder.lists(entry)]
        self._analysed.extend((time.monotonic(), entry) for entry in entries)
        self.listing.update(entries)
        if any(entry.key == self.current for entry in entries):
            self.moved.emit()

    def reload(self, snapshot: Snapshot) -> None:
        viewer, settings = self.viewer, self.settings
        row = snapshot.rows.get(self.current or "")
        is_same_viewer = row is not None and row.perspective.viewer == viewer
        if not is_same_viewer:
            self.leaving.emit()
            self.shown = None
        elif row and row.settings == settings:
            snapshot.held = self.listing.snapshot.held
        has_new_style = self._catch_up(snapshot)
        self._changing_grader = False
        self.listing.replace(snapshot)
        if self.viewer != viewer:
            self.recorder.forget_steps()
            self._adjudicating = self.adjudicating
        if has_new_style:
            self.listing.style_changed.emit()
        if self.row is None:
            self.current = None
            self.step(1)
        self.moved.emit()
        self.changed.emit()

    def change_grader(self, grader: str) -> None:
        """Nothing can be edited until `reload` brings the study as this grader may see it."""
        if grader != self.viewer.grader:
            self.leaving.emit()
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

    @property
    def note(self) -> str:
        """This grader's on the current eye. It needs no photo, so that none is lost while one loads."""
        return shown.grading.note if (shown := self._with_or_without_photo()) else ""

    def write_note(self, text: str) -> None:
        self.take_typed(decisions.write_note, text)

    def take_typed(self, decide: Decide[Details], *details: Details.args, **named: Details.kwargs) -> None:
        """Like `decide`, but also while the photo loads."""
        if (shown := self._with_or_without_photo()) and (decision := decide(shown, *details, **named)):
            self._record(shown, decision)

    def change_settings(self, study: Study, values: dict[str, Any], then: Callable[[], object]) -> None:
        """`then` is called from the saver's thread."""
        self.saver.save(self.listing.snapshot.outboxes[study.home], [SettingsChange(values)], then)

    def accept_in_grid(self, eyes: Sequence[LoadedEye], styles: Mapping[str, Style]) -> None:
        """Accept the proposals that were on show, each in its style, for the eyes that are still untouched."""
        changes = []
        listed = (loaded for loaded in eyes if loaded.entry.key in self.listing.rows)
        for shown in (self.as_shown(loaded, styles[loaded.entry.key]) for loaded in listed):
            if not shown.grading.status and (accepted := decisions.accept(shown)):
                changes.append(Change(shown.entry.key, shown.grading, replace(accepted.grading, in_grid=True)))
        if changes:
            self._arrived_by = Step("accepted in the grid", self.line, tuple(changes))
            self.recorder.record(self._arrived_by)

    def restore(self, revision: Revision) -> None:
        """Make an earlier state the newest one. History only ever grows."""
        if isinstance(revision.state, Facts):
            self.recorder.save_facts(self.current or "", decisions.RESTORED, revision.state)
        else:
            self.decide(decisions.restore, revision)

    def undo(self) -> str:
        """Undo on this eye, or take back the acceptance that led here. Gives the action, or nothing."""
        key = self.current or ""
        if self._arrived_by and self._arrived_by is self.recorder.last_step:
            key = self._arrived_by.changes[0].key
        action = self.recorder.undo(key, self.line)
        self.go_to(key)
        return action

    def redo(self) -> str:
        return self.recorder.redo(self.current or "", self.line)

    def _record(self, shown: ShownEye, decision: Decision) -> Step | None:
        forks = [head.grading for head in shown.own_heads[1:]] if decision.ends_forks else []
        grading = joined_remarks(decision.grading, forks).following([shown.grading])
        if grading == shown.grading and not forks:
            return None
        step = Step(decision.action, self.line, (Change(shown.entry.key, shown.grading, grading),), bool(forks))
        self.recorder.record(step)
        return step

    def _with_or_without_photo(self) -> ShownEye | None:
        if self.shown or self.row is None or self._changing_grader:
            return self.shown
        return self.as_shown(LoadedEye(self.row.entry, time.monotonic()))

    def _show_again(self) -> None:
        if self.shown:
            self.shown = self.as_shown(self.shown.loaded)
            self.changed.emit()

    def _catch_up(self, snapshot: Snapshot) -> bool:
        """Add what has been analysed or decided while the snapshot was being read. True if that changes a style."""
        analysed = (entry for moment, entry in self._analysed if moment >= snapshot.read_at)
        changed = {entry.key: entry for entry in analysed if snapshot.folder.lists(entry)}
        for key, ours in self.saver.unseen_since(snapshot.read_at).items():
            if row := snapshot.rows.get(key):
                snapshot.take_heads(key, snapshot.heads_of(key), ours)
                changed.setdefault(key, row.entry)
        return snapshot.update(list(changed.values()))
