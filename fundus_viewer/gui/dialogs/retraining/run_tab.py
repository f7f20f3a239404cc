"""A run's curves while it lasts, and then its result."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import hbox, holder, label, vbox
from fundus_viewer.gui.widgets.plot import Plot
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.progress import Progress
from fundus_viewer.workflows.retrain import RunResult

SHOWN_NOTES = 3


class RunTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message, self._figures, self._picture = label("No run yet.", wrap=True), Table(), QLabel()
        loss_plot, score_plot = Plot("step", "loss"), Plot("step", "held-out Dice")
        self._loss_curve = loss_plot.plot(pen=theme.ACCENT)
        self._score_curve = score_plot.plot(pen=theme.GOOD, symbol="o", symbolSize=6)
        self.losses: list[float] = []
        self.scores: dict[int, float] = {}  # by step
        self._picture.setAlignment(Qt.AlignmentFlag.AlignTop)
        pictures = QScrollArea(widgetResizable=True)
        pictures.setWidget(self._picture)
        pictures.setFixedWidth(610)
        legend = label("Dashed white: the grader's outlines. The worst change comes first.", "muted")
        self._curves = holder(hbox(loss_plot, score_plot))
        self._result = holder(hbox(self._figures, vbox(pictures, legend)))
        layout = vbox(self.message, self._curves, self._result, margin=10)
        layout.setStretchFactor(self._curves, 1)
        layout.setStretchFactor(self._result, 1)
        self.setLayout(layout)
        self._result.hide()

    def begin(self) -> None:
        self.losses, self.scores = [], {}
        self.message.setText("Grading can go on meanwhile. The model changes only if the new one proves better.")
        self._result.hide()
        self._curves.show()

    def show_progress(self, progress: Progress) -> None:
        if progress.loss is None:
            return
        smoothed = 0.8 * self.losses[-1] + 0.2 * progress.loss if progress.done > 1 else progress.loss
        self.losses.append(smoothed)
        if progress.score is not None:
            self.scores[len(self.losses)] = progress.score
        if self.isVisible() and (progress.done % 5 == 0 or progress.score is not None):
            self._loss_curve.setData(self.losses)
            self._score_curve.setData(list(self.scores), list(self.scores.values()))

    def show_result(self, picture: Path, result: RunResult | None) -> None:
        if result is None:
            return
        self.message.setText("\n".join([result.message, *result.notes[-SHOWN_NOTES:]]))
        self._figures.fill(result.table)
        pixmap = QPixmap(str(picture))
        pixmap.setDevicePixelRatio(1.32)  # so that its four columns fit
        self._picture.setPixmap(pixmap)
        self._result.setVisible(bool(result.figures))
        self._curves.setVisible(not result.figures)
