"""What the next run would learn from."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, vbox
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.locating import study_at
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.stand_ins import readable
from fundus_viewer.study.store import Study
from fundus_viewer.training import queue

_USES = {True: "held out for testing", False: "learned from before", None: "new"}


class QueueTab(QWidget):
    def __init__(self, controller: StudyController) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._labelled: list[Row] = []
        self._instructive: list[Row] = []
        self._held: dict[str, bool] = {}
        self.other_studies: dict[Study, list[Row]] = {}
        self.readiness, self._sources = label(role="heading", wrap=True), label(role="muted")
        self.table, self._advice = Table(), Table()
        self._advice.setFixedWidth(320)
        self.table.doubleClicked.connect(lambda index: self._session.go_to(self._labelled[index.row()].id))
        self._advice.clicked.connect(lambda index: self._session.go_to(self._instructive[index.row()].id))
        self.leave_out = button("Leave out, or take back", self._toggle_left_out)
        tables = hbox(
            vbox(label("The next run learns from", "muted"), self.table),
            vbox(label("Unreviewed eyes that would teach most", "muted"), self._advice),
        )
        buttons = hbox(self.leave_out, button("Add another study…", self._add_study), self._sources, STRETCH)
        self.setLayout(vbox(self.readiness, tables, buttons, margin=10))

    def refresh(self) -> None:
        self._controller.worker.run(self._controller.study.held_out, self._fill, self)

    def _fill(self, held: dict[str, bool]) -> None:
        rows = list(self._session.listing.rows.values())
        self._held, self._labelled, self._instructive = held, queue.candidates(rows), queue.most_instructive(rows)
        labelled = [(row.file, _teaches(row), row.grader, self._use(row)) for row in self._labelled]
        self.table.fill([("file", "teaches", "grader", "use"), *labelled])
        self._advice.fill([("file", "doubt"), *((row.file, f"{row.doubt:.2f}") for row in self._instructive)])
        from_others = [row for queued in self.other_studies.values() for row in queued]
        self.readiness.setText(queue.readiness(queue.queued(rows) + from_others).message)
        names = ", ".join(study.root.name for study in self.other_studies)
        self._sources.setText(f"Also {len(from_others)} eyes from {names}" if self.other_studies else "")

    def _use(self, row: Row) -> str:
        return "left out" if row.facts.left_out else _USES[self._held.get(row.entry.picture)]

    def _toggle_left_out(self) -> None:
        if self.table.selected is not None:
            row = self._labelled[self.table.selected]
            self._session.recorder.leave_out(row.id, not row.facts.left_out)
            self._fill(self._held)

    def _add_study(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Another study to learn from"):
            self._controller.worker.run(partial(self._read_study, Path(folder)), self.other_studies.update, self)
            self.refresh()

    def _read_study(self, folder: Path) -> dict[Study, list[Row]]:
        study = study_at(folder)
        if study.path == self._controller.study.path:
            return {}
        with readable(study) as source:
            return {study: queue.queued(load_rows(source))}


def _teaches(row: Row) -> str:
    applies = {
        f"{row.status} outlines": queue.teaches_outlines(row),
        "tilt verdict": queue.teaches_tilt(row),
        "a missed disc": row.grading.disc_missed,
    }
    return ", ".join(text for text in applies if applies[text])
