"""A run's plots while it lasts, and then its result."""

from collections import defaultdict
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import hbox, holder, label, vbox
from fundus_viewer.gui.widgets.compact import Details
from fundus_viewer.gui.widgets.plot import Plot
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.progress import CurvePoint, Progress
from fundus_viewer.workflows.retrain import RunResult

SHOWN_NOTES = 3
SMOOTHED_OVER = 10  # steps
_NETWORK_COLOURS = {"finder": theme.CAUTION, "outliner": theme.ACCENT, "classifier": theme.GOOD}


class LossPlot(Plot):
    """A curve for each network and fold."""

    def __init__(self) -> None:
        super().__init__("Training step", f"Loss, mean of the last {SMOOTHED_OVER} steps")
        self.setTitle("Learning: a line for each fold", color=theme.MUTED)
        self._legend = self.addLegend(offset=(-10, 10), labelTextColor=theme.MUTED)
        self._losses: dict[tuple[str, int], list[float]] = defaultdict(list)
        self.curves: dict[tuple[str, int], pg.PlotDataItem] = {}

    def begin(self) -> None:
        self.clear()
        self._losses.clear()
        self.curves.clear()
        self.setRange(xRange=(0, 100), yRange=(0, 1))

    def add(self, point: CurvePoint, loss: float) -> None:
        key = point.network, point.fold
        self._losses[key].append(loss)
        if point.step % SMOOTHED_OVER:
            return
        if key not in self.curves:
            is_first = all(network != point.network for network, _ in self.curves)
            self.curves[key] = self.plot(pen=_NETWORK_COLOURS[point.network], name=point.network if is_first else None)
        steps = list(range(SMOOTHED_OVER, point.step + 1, SMOOTHED_OVER))
        means = [sum(self._losses[key][step - SMOOTHED_OVER : step]) / SMOOTHED_OVER for step in steps]
        self.curves[key].setData(steps, means)
        self.enableAutoRange()


class DicePlot(Plot):
    """A dot for each eye, once a fold that has not learned from it is done."""

    def __init__(self) -> None:
        super().__init__("Old model's Dice, without style", "New model's Dice, without style")
        self.setTitle("Testing: an eye above the line has gained", color=theme.MUTED)
        self.addItem(pg.InfiniteLine((0, 0), 45, theme.LINE))
        self._dots = self.plot(pen=None, symbol="o", symbolSize=7, symbolBrush=theme.GOOD, symbolPen=None)
        self.dices: list[tuple[float, float]] = []

    def begin(self) -> None:
        self.dices = []
        self.add(())

    def add(self, dices: tuple[tuple[float, float], ...]) -> None:
        self.dices += dices
        self._dots.setData([old for old, _ in self.dices], [new for _, new in self.dices])
        lowest = min([0.8, *map(min, self.dices)])
        self.setRange(xRange=(lowest, 1), yRange=(lowest, 1))


class RunTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message, self._figures, self._picture = label("No run yet.", wrap=True), Table("Figures"), QLabel()
        self._in_full = label(role="muted", wrap=True)
        self.loss_plot, self.dice_plot = LossPlot(), DicePlot()
        self._picture.setAlignment(Qt.AlignmentFlag.AlignTop)
        pictures = QScrollArea(widgetResizable=True)
        pictures.setWidget(self._picture)
        pictures.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        pictures.setFixedWidth(610)
        legend = label("Dashed white: the grader's outlines. The worst change comes first.", "muted")
        self._plots, self._result = holder(hbox(self.loss_plot, self.dice_plot)), holder(vbox(pictures, legend))
        self.details, self._is_running = Details(vbox(self._in_full)), False
        self.details.toggled.connect(self._show_parts)
        body = holder(hbox(self._result, self._figures, self._plots))
        layout = vbox(self.message, self.details, body, margin=10)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)
        self._show_parts()

    def begin(self) -> None:
        self.loss_plot.begin()
        self.dice_plot.begin()
        self.message.setText("Grading can go on meanwhile. The model changes only if the new one proves better.")
        self._in_full.clear()
        self._figures.fill([()])
        self._is_running = True
        self._show_parts()

    def show_progress(self, progress: Progress) -> None:
        if progress.loss is not None and progress.loss_at:
            self.loss_plot.add(progress.loss_at, progress.loss)
        if progress.dices:
            self.dice_plot.add(progress.dices)

    def show_result(self, picture: Path, result: RunResult | None) -> None:
        if result is None:
            return
        self.message.setText(result.headline)
        self._in_full.setText("\n".join([result.message, *result.notes[-SHOWN_NOTES:]]))
        self._figures.fill(result.table)
        pixmap = QPixmap(str(picture))
        pixmap.setDevicePixelRatio(1.32)  # so that its four columns fit
        self._picture.setPixmap(pixmap)
        self._is_running = False
        self._show_parts()

    def _show_parts(self) -> None:
        has_figures = bool(self._figures.cells.rows)
        self._result.setVisible(has_figures)
        self._figures.setVisible(has_figures and self.details.is_open)
        self._plots.setVisible(self._is_running and self.details.is_open)
