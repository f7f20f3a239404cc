"""What the next run would learn from."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, vbox
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.locating import study_at
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.stand_ins import readable
from fundus_viewer.study.store import Study
from fundus_viewer.style.lessons import picture_digest
from fundus_viewer.training import queue
from fundus_viewer.vision.model_file import ModelError, read_description
from fundus_viewer.workflows.models import learned_pictures, study_model


class QueueTab(QWidget):
    counted = Signal(bool)  # whether there are enough eyes

    def __init__(self, controller: StudyController) -> None:
        super().__init__()
        self._controller, self._session, self._study = controller, controller.session, controller.study
        self._labelled: list[Row] = []
        self._instructive: list[Row] = []
        self._learned: set[str] = set()  # digests of pictures
        self.other_studies: dict[Study, list[Row]] = {}
        self.readiness, self._sources = label(role="heading", wrap=True), label(role="muted")
        self.table, self._advice = Table("Eyes to learn from"), Table("Eyes that would teach most")
        self._advice.setFixedWidth(260)
        self.table.give_room_to_first_column()
        self.table.doubleClicked.connect(lambda index: self._session.go_to(self._labelled[index.row()].id))
        self._advice.clicked.connect(lambda index: self._session.go_to(self._instructive[index.row()].id))
        self.leave_out = button("Leave out or include this eye", self._toggle_left_out)
        tables = hbox(
            vbox(label("The next run learns from", "muted"), self.table),
            vbox(label("Unreviewed eyes that would teach most", "muted"), self._advice),
        )
        buttons = hbox(self.leave_out, button("Add another study…", self._add_study), self._sources, STRETCH)
        self.setLayout(vbox(self.readiness, tables, buttons, margin=10))

    def refresh(self) -> None:
        self._controller.worker.run(self._read_learned, self._fill, self)

    def _read_learned(self) -> set[str]:
        study = self._study
        with suppress(ModelError):  # the Models tab says that it is missing
            return set().union(*learned_pictures(study, read_description(study_model(study))).values())
        return set()

    def _fill(self, learned: set[str]) -> None:
        rows = self._session.rows_of(self._study)
        self._learned = learned
        self._labelled, self._instructive = queue.candidates(rows), queue.most_instructive(rows)
        labelled = [(row.file, _teaches(row), row.grader, self._use(row)) for row in self._labelled]
        self.table.fill([("file", "teaches", "grader", "use"), *labelled])
        self._advice.fill([("click one to open it",), *((row.file,) for row in self._instructive)])
        from_others = [row for queued in self.other_studies.values() for row in queued]
        ready = queue.readiness(queue.queued(rows) + from_others)
        self.readiness.setText(ready.message)
        self.counted.emit(ready.outlines or ready.tilt)
        names = ", ".join(study.root.name for study in self.other_studies)
        self._sources.setText(f"Also {len(from_others)} eyes from {names}" if self.other_studies else "")

    def _use(self, row: Row) -> str:
        if row.facts.left_out:
            return "left out"
        return "learned from before" if picture_digest(row.entry.picture) in self._learned else "new"

    def _toggle_left_out(self) -> None:
        if self.table.selected is not None:
            row = self._labelled[self.table.selected]
            self._session.recorder.leave_out(row.id, not row.facts.left_out)
            self._fill(self._learned)

    def _add_study(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Another study to learn from"):
            self._controller.worker.run(partial(self._read_study, Path(folder)), self.other_studies.update, self)
            self.refresh()

    def _read_study(self, folder: Path) -> dict[Study, list[Row]]:
        study = study_at(folder)
        if study.path == self._study.path:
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
