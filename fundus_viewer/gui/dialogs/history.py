"""Who did what to the current eye, and when."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.photo.display import DisplayOptions
from fundus_viewer.gui.photo.photo_view import PhotoView
from fundus_viewer.gui.photo.scene import Scene
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.revisions import Facts, Grading, Revision
from fundus_viewer.wording import joined


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "History", 1040, 440)
        self._session = controller.session
        self._revisions: list[Revision] = []
        self.table, self._view = Table("Revisions"), PhotoView(DisplayOptions(inset=False))
        self._view.setFixedWidth(340)
        self.table.selectionModel().currentRowChanged.connect(self._preview)
        self.restore = button("Restore this revision", self._restore, "primary")
        self.restore.setEnabled(False)
        self._note = label("Restoring adds a revision; nothing is ever removed.", "muted")
        self.lay_out(
            hbox(self.table, self._view), hbox(self._note, STRETCH, self.restore, button("Close", self.reject))
        )
        self._unseen = self._session.saver.unseen_since(0).get(self._session.current or "", [])
        if row := self._session.row:
            controller.worker.run(partial(controller.study.revisions, row.entry.id), self._fill, self)

    def _fill(self, stored: list[Revision]) -> None:
        revisions = list({revision.id: revision for revision in [*stored, *self._unseen]}.values())
        self._revisions = list(reversed(self._session.viewer.sees(revisions)))
        self.table.fill([("when", "who", "what", "result"), *map(_cells, self._revisions)])
        self.table.selectRow(0)
        if not self._revisions:
            self._note.setText("Nobody has worked on this eye yet.")

    def _preview(self) -> None:
        shown, selected = self._session.shown, self.table.selected
        self.restore.setEnabled(selected is not None and self._session.editable is not None)
        if shown and selected is not None:
            state = self._revisions[selected].state
            marks = state.marks if isinstance(state, Grading) else None
            scene = Scene(key=shown.entry.key, pyramid=shown.loaded.pyramid, marks=marks, focus=shown.marks or marks)
            self._view.set_scene(scene)

    def _restore(self) -> None:
        if self.table.selected is not None:
            self._session.restore(self._revisions[self.table.selected])
        self.accept()


def _cells(revision: Revision) -> tuple[str, str, str, str]:
    when = datetime.fromisoformat(revision.time).astimezone().strftime("%Y-%m-%d %H:%M")
    who = f"{revision.grader} (adjudicating)" if revision.line == "adjudication" else revision.grader
    return when, who, revision.action, _in_brief(revision.state)


def _in_brief(state: Grading | Facts) -> str:
    if isinstance(state, Facts):
        return joined(", ", state.patient, state.eye, state.visit)
    vcdr = f"vCDR {readout.number(state.vcdr)}" if state.marks else ""
    tilt = readout.TILT_VERDICTS[state.tilted]
    return joined(", ", state.status, state.reason, vcdr, tilt, state.eye, *state.findings, state.note)
