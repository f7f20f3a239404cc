"""The window's plots."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.anatomy.measures import rim_axis, rim_in_order
from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.gui import theme

BINS = 20


class Plot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, x_label: str = "", y_label: str = "") -> None:
        super().__init__(background=theme.SURFACE, enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.enableAutoSIPrefix(False)
            if text:
                axis.setLabel(text)

    def level(self, value: float, upright: bool = False) -> None:
        line = pg.InfiniteLine(value, 90 if upright else 0, pg.mkPen(theme.CAUTION, style=Qt.PenStyle.DashLine))
        self.addItem(line)


class RimPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(92)
        self.setRange(xRange=(-28, 388), yRange=(0, 0.55), padding=0)
        self.getAxis("left").setTicks([[(0.2, "0.2"), (0.4, "0.4")]])
        self.setToolTip("Rim width over disc diameter, all round the disc")
        self._curve = pg.PlotCurveItem(pen=pg.mkPen(theme.ACCENT), antialias=True)
        self.addItem(self._curve)
        self._labels: list[str] = []

    def show_profile(self, profile: Floats | None, eye: Eye | None) -> None:
        if (labels := rim_axis(eye)) != self._labels:
            self._labels = labels
            self.getAxis("bottom").setTicks([list(zip(range(0, 361, 90), labels, strict=True))])
        self._curve.setData(*(([], []) if profile is None else (np.arange(0, 361, 3), rim_in_order(profile, eye)[::3])))


class Histogram(Plot):
    bar_clicked = Signal(float, float)

    def __init__(self, vcdrs: Sequence[float], flag: float) -> None:
        super().__init__("vCDR", "eyes")
        thousandths = (np.array(vcdrs) * 1000).round().astype(int).clip(0, 999)
        self._counts = np.bincount(thousandths * BINS // 1000, minlength=BINS)
        self.addItem(
            pg.BarGraphItem(
                x=(np.arange(BINS) + 0.5) / BINS, height=self._counts, width=0.9 / BINS, brush=theme.ACCENT, pen=None
            )
        )
        self.level(flag, upright=True)
        self.setXRange(0, 1)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        bar = int(np.floor(self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint())).x() * BINS))
        if 0 <= bar < BINS and self._counts[bar]:
            self.bar_clicked.emit(round(bar / BINS, 3), round((bar + 1) / BINS, 3))
