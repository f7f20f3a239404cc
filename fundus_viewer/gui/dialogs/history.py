"""Who did what to the current eye, and when."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.looks import Looks
from fundus_viewer.gui.photo_view import PhotoView, Scene
from fundus_viewer.gui.widgets import STRETCH, Dialog, Table, button, label, row
from fundus_viewer.study.records import Facts, Grading, Revision


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "History", 1040, 440)
        self._session = link.session
        self._revisions: list[Revision] = []
        self.table, self._view = Table(), PhotoView(Looks(inset=False))
        self._view.setFixedWidth(340)
        self.table.selectionModel().currentRowChanged.connect(self._preview)
        self.restore = button("Restore this revision", self._restore, "primary")
        self.restore.setEnabled(False)
        self._note = label("Restoring adds a revision; nothing is ever removed.", "muted")
        self.lay_out(row(self.table, self._view), row(self._note, STRETCH, self.restore, button("Close", self.reject)))
        self._unseen = [
            revision for revision in self._session.saver.unseen_since(0) if revision.entry == self._session.current
        ]
        link.background.run(partial(link.study.revisions, self._session.current), self._fill, self)

    def _fill(self, stored: list[Revision]) -> None:
        revisions = list({revision.id: revision for revision in [*stored, *self._unseen]}.values())
        self._revisions = list(self._session.viewer.sees(revisions))[::-1]
        self.table.fill([("when", "who", "what", "result"), *map(_cells, self._revisions)])
        self.table.selectRow(0)
        if not self._revisions:
            self._note.setText("Nobody has worked on this eye yet.")

    def _preview(self) -> None:
        work, selected = self._session.work, self.table.selected
        self.restore.setEnabled(selected is not None and self._session.can_edit)
        if work and selected is not None:
            state = self._revisions[selected].state
            outlines = state.outlines if isinstance(state, Grading) else None
            self._view.set_scene(Scene(work.entry.id, work.sheet.pyramid, outlines, focus=work.outlines or outlines))

    def _restore(self) -> None:
        if self.table.selected is not None:
            self._session.restore(self._revisions[self.table.selected])
        self.accept()


def _cells(revision: Revision) -> tuple[str, str, str, str]:
    state = revision.state
    if isinstance(state, Facts):
        result = [state.patient, state.eye, state.visit]
    else:
        vcdr = f"vCDR {readout.number(state.shape.vcdr)}" if state.shape else ""
        tilt = {True: "tilted", False: "not tilted", None: ""}[state.tilted]
        result = [state.status, state.reason, vcdr, tilt, state.eye, *state.findings, state.note]
    when = datetime.fromisoformat(revision.time).astimezone().strftime("%Y-%m-%d %H:%M")
    return (
        when,
        revision.grader + " (adjudicating)" * (revision.line == "adjudication"),
        revision.action,
        ", ".join(filter(None, result)),
    )
