"""Retraining: the queue, the run and the versions."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QFileDialog, QLabel, QProgressBar, QScrollArea, QTabWidget, QWidget

from fundus_viewer.gui import theme
from fundus_viewer.gui.dialogs.versions import VersionsTab
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.plots import Plot
from fundus_viewer.gui.widgets import STRETCH, Dialog, Table, button, column, holder, label, row
from fundus_viewer.gui.workers import Job
from fundus_viewer.progress import Progress
from fundus_viewer.study.locating import study_at
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.store import Study
from fundus_viewer.training import queue
from fundus_viewer.workflows.retrain import Outcome, comparison_picture, last_outcome, retrain


class QueueTab(QWidget):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link, self._session = link, link.session
        self._rows: list[Row] = []
        self._advice: list[Row] = []
        self._held: dict[str, bool] = {}
        self.others: dict[Study, list[Row]] = {}
        self.readiness, self._sources = label(role="heading", wrap=True), label(role="muted")
        self.table, self.advice = Table(), Table()
        self.advice.setFixedWidth(320)
        self.table.doubleClicked.connect(lambda index: self._session.go_to(self._rows[index.row()].id))
        self.advice.clicked.connect(lambda index: self._session.go_to(self._advice[index.row()].id))
        self.leave_out = button("Leave out, or take back", self._leave_out)
        learns = column(label("The next run learns from", "muted"), self.table)
        tables = row(learns, column(label("Unreviewed eyes that would teach most", "muted"), self.advice))
        buttons = row(self.leave_out, button("Add another study…", self._add_study), self._sources, STRETCH)
        self.setLayout(column(self.readiness, tables, buttons, margin=10))

    def refresh(self) -> None:
        self._link.background.run(self._link.study.held_out, self._fill, self)

    def _fill(self, held: dict[str, bool]) -> None:
        rows = list(self._session.listing.rows.values())
        self._held, self._rows, self._advice = held, queue.candidates(rows), queue.most_instructive(rows)
        self.table.fill(
            [("file", "teaches", "grader", "use"), *((r.file, _teaches(r), r.grader, self._use(r)) for r in self._rows)]
        )
        self.advice.fill([("file", "doubt"), *((r.file, f"{r.doubt:.2f}") for r in self._advice)])
        from_others = [each for rows in self.others.values() for each in rows]
        self.readiness.setText(queue.readiness(queue.queued(rows) + from_others).message)
        self._sources.setText(
            f"Also {len(from_others)} eyes from {', '.join(s.root.name for s in self.others)}" if self.others else ""
        )

    def _use(self, shown: Row) -> str:
        if shown.facts.left_out:
            return "left out"
        return {True: "held out for testing", False: "learned from before", None: "new"}[
            self._held.get(queue.picture_key(shown))
        ]

    def _leave_out(self) -> None:
        if self.table.selected is not None:
            shown = self._rows[self.table.selected]
            self._session.leave_out(shown.id, not shown.facts.left_out)
            self._fill(self._held)

    def _add_study(self) -> None:
        def read(folder: Path) -> dict[Study, list[Row]]:
            study = study_at(folder)
            return {} if study.path == self._link.study.path else {study: queue.queued(load_rows(study))}

        if folder := QFileDialog.getExistingDirectory(self, "Another study to learn from"):
            self._link.background.run(partial(read, Path(folder)), self.others.update, self)
            self.refresh()


def _teaches(shown: Row) -> str:
    lessons = [f"{shown.status} outlines"] * queue.teaches_outlines(shown) + ["tilt verdict"] * queue.teaches_tilt(
        shown
    )
    return ", ".join(lessons + ["a missed disc"] * shown.grading.pointed_out)


class RunTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message, self.figures, self._picture = label("No run yet.", wrap=True), Table(), QLabel()
        self._plots = Plot("step", "loss"), Plot("step", "held-out Dice")
        self._curves = (
            self._plots[0].plot(pen=theme.ACCENT),
            self._plots[1].plot(pen=theme.GOOD, symbol="o", symbolSize=6),
        )
        self.losses: list[float] = []
        self.scores: dict[int, float] = {}
        self._picture.setAlignment(Qt.AlignmentFlag.AlignTop)
        pictures = QScrollArea(widgetResizable=True)
        pictures.setWidget(self._picture)
        pictures.setFixedWidth(610)
        self._live = holder(row(*self._plots))
        self._result = holder(
            row(
                self.figures,
                column(pictures, label("Dashed white: the grader's outlines. The worst change comes first.", "muted")),
            )
        )
        layout = column(self.message, self._live, self._result, margin=10)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._result.hide()

    def begin(self) -> None:
        self.losses, self.scores = [], {}
        self.message.setText("Grading can go on meanwhile. The model changes only if the new one proves better.")
        self._result.hide()
        self._live.show()

    def show_progress(self, progress: Progress) -> None:
        if progress.loss is not None:
            self.losses.append(0.8 * self.losses[-1] + 0.2 * progress.loss if progress.done > 1 else progress.loss)
            if progress.score is not None:
                self.scores[len(self.losses)] = progress.score
            if self.isVisible() and (progress.done % 5 == 0 or progress.score is not None):
                self._curves[0].setData(self.losses)
                self._curves[1].setData(list(self.scores), list(self.scores.values()))

    def show_outcome(self, picture: Path, outcome: Outcome | None) -> None:
        if outcome:
            self.message.setText("\n".join([outcome.message, *outcome.notes[-3:]]))
            self.figures.fill(outcome.table)
            pixmap = QPixmap(str(picture))
            pixmap.setDevicePixelRatio(1.32)
            self._picture.setPixmap(pixmap)
            self._result.setVisible(bool(outcome.figures))
            self._live.setVisible(not outcome.figures)


class RetrainingDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "Retraining", 1060, 560)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._link = link
        self._job: Job | None = None
        self._stage_began = 0.0
        self.outcome: Outcome | None = None
        self.queue, self.run, self.versions = QueueTab(link), RunTab(), VersionsTab(link)
        self.tabs = QTabWidget()
        for title, tab in (("Queue", self.queue), ("Run", self.run), ("Versions", self.versions)):
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(self._refresh)
        self._stage, self._bar = label(), QProgressBar(textVisible=False)
        self._bar.setFixedSize(180, 8)
        self.start, self.cancel = button("Retrain", self._start, "primary"), button("Cancel the run", self._cancel)
        self.lay_out(
            self.tabs, row(self._bar, self._stage, STRETCH, self.start, self.cancel, button("Close", self.hide))
        )
        self._set_job(None)
        link.background.run(
            partial(last_outcome, link.study), partial(self.run.show_outcome, comparison_picture(link.study)), self
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self.queue.refresh()
        self.versions.refresh()

    def _set_job(self, job: Job | None) -> None:
        self._job = job
        self.start.setVisible(job is None)
        for widget in (self.cancel, self._bar, self._stage):
            widget.setVisible(job is not None)

    def _start(self) -> None:
        job = self._link.start_job(retrain, list(self.queue.others), None, self._link.device)
        job.reported.connect(self._show_progress)
        job.succeeded.connect(self._finish)
        job.failed.connect(self._fail)
        self._set_job(job)
        self._show_progress(Progress("Starting", 0, 0))
        self.run.begin()
        self.tabs.setCurrentWidget(self.run)

    def _cancel(self) -> None:
        if self._job:
            self._job.stop()
        self._end("Cancelled.")

    def _fail(self, message: str) -> None:
        self._end(f"Retraining failed, and the active model is as it was. {message}")
        self.show()

    def _finish(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._end(outcome.message)
        self.run.show_outcome(comparison_picture(self._link.study), outcome)

    def _end(self, message: str) -> None:
        self._set_job(None)
        self.run.message.setText(message)
        self._link.noticed.emit(message)
        self._link.change_study(lambda: None)
        self._refresh()

    def _show_progress(self, progress: object) -> None:
        if not isinstance(progress, Progress):
            return
        if progress.done <= 1:
            self._stage_began = time.monotonic()
        left = (time.monotonic() - self._stage_began) / max(progress.done - 1, 1) * (progress.total - progress.done)
        self._stage.setText(progress.stage + (f", about {left:.0f} s left" if progress.done > 5 else "…"))
        self._bar.setRange(0, progress.total)
        self._bar.setValue(progress.done)
        self.run.show_progress(progress)
