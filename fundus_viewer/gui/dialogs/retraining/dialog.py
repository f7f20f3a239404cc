"""The dialog around the three tabs, which starts and cancels a run."""

import time
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QProgressBar, QTabWidget, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.background.jobs import Job
from fundus_viewer.gui.dialogs.retraining.queue_tab import QueueTab
from fundus_viewer.gui.dialogs.retraining.run_tab import RunTab
from fundus_viewer.gui.dialogs.retraining.versions_tab import VersionsTab
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, named
from fundus_viewer.progress import Progress
from fundus_viewer.workflows.retrain import RunResult, comparison_picture, last_result, retrain


class RetrainingDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, f"Retraining for the study “{controller.study.root.name}”", 1060, 560)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._controller, self.study = controller, controller.study
        self._job: Job | None = None
        self._stage_began = 0.0
        self.run_result: RunResult | None = None
        self.queue, self.run, self.versions = QueueTab(controller), RunTab(), VersionsTab(controller)
        self.tabs = named(QTabWidget(), "Retraining")
        for title, tab in (("Eyes", self.queue), ("Result", self.run), ("Models", self.versions)):
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(self._refresh)
        self._stage, self._bar = label(), QProgressBar(textVisible=False)
        self._bar.setFixedSize(180, 8)
        self.start, self.cancel = button("Retrain", self._start, "primary"), button("Cancel the run", self._cancel)
        self.queue.counted.connect(self.start.setEnabled)
        self.overrule = QCheckBox("Retrain although the study is masked")
        close = button("Close", self.hide)
        self.lay_out(self.tabs, hbox(self._bar, self._stage, STRETCH, self.overrule, self.start, self.cancel, close))
        self._set_job(None)
        controller.worker.run(
            partial(last_result, controller.study),
            partial(self.run.show_result, comparison_picture(controller.study)),
            self,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self.overrule.setVisible(self._controller.session.settings_of(self.study).masked)
        self.queue.refresh()
        self.versions.refresh()

    def _set_job(self, job: Job | None) -> None:
        self._job = job
        self._controller.retraining.emit(job is not None)
        self.start.setVisible(job is None)
        for widget in (self.cancel, self._bar, self._stage):
            widget.setVisible(job is not None)

    def _start(self) -> None:
        if self._job:
            return
        others, device = list(self.queue.other_studies), self._controller.device
        job = self._controller.start_job(retrain, self.study, others, None, device, self.overrule.isChecked())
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

    def _finish(self, result: RunResult) -> None:
        self.run_result = result
        self._end(result.headline)
        self.run.show_result(comparison_picture(self.study), result)

    def _end(self, message: str) -> None:
        self._set_job(None)
        self.run.message.setText(message)
        self._controller.noticed.emit(message)
        self._controller.reload_and_analyse()
        self._refresh()

    def _show_progress(self, progress: object) -> None:
        if not isinstance(progress, Progress):
            return
        if progress.done <= 1:
            self._stage_began = time.monotonic()
        stage = "Learning your corrections" if progress.loss_at or progress.dices else "Preparing"
        if progress.done > 5:
            seconds_a_step = (time.monotonic() - self._stage_began) / (progress.done - 1)
            self._stage.setText(f"{stage}, about {seconds_a_step * (progress.total - progress.done):.0f} s left")
        else:
            self._stage.setText(f"{stage}…")
        self._bar.setRange(0, progress.total)
        self._bar.setValue(progress.done)
        self.run.show_progress(progress)
