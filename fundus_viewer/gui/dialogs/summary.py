"""The study at a glance."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label
from fundus_viewer.gui.widgets.plot import Plot
from fundus_viewer.review.selection import vcdr_for_ranges
from fundus_viewer.review.session import Session
from fundus_viewer.study.overview import common_flag, known_vcdrs, overview_lines

BINS = 20
EDGES = np.linspace(0, 1, BINS + 1).round(3)


class Histogram(Plot):
    bar_clicked = Signal(float, float)

    def __init__(self, vcdrs: Sequence[float], flag: float | None) -> None:
        super().__init__("vCDR", "eyes")
        self._counts, _ = np.histogram([vcdr_for_ranges(vcdr) for vcdr in vcdrs], EDGES)
        middles = (EDGES[:-1] + EDGES[1:]) / 2
        self.addItem(pg.BarGraphItem(x=middles, height=self._counts, width=0.9 / BINS, brush=theme.ACCENT, pen=None))
        if flag is not None:
            self.level(flag, upright=True)
        self.setXRange(0, 1)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        vcdr = self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        bar = int(np.floor(vcdr * BINS))
        if 0 <= bar < BINS and self._counts[bar]:
            self.bar_clicked.emit(float(EDGES[bar]), float(EDGES[bar + 1]))


class SummaryDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, show_range: Callable[[float, float], None]) -> None:
        super().__init__(parent, "Summary", 860, 400)
        rows = list(session.listing.rows.values())
        form = QFormLayout()
        for name, value in overview_lines(rows):
            form.addRow(label(name, "muted"), label(value))
        self.histogram = Histogram(known_vcdrs(rows), common_flag(rows))
        self.histogram.bar_clicked.connect(show_range)
        self.histogram.bar_clicked.connect(self.accept)
        hint = label("Click a bar to list its eyes.", "muted")
        self.lay_out(hbox(form, self.histogram), hbox(hint, STRETCH, button("Close", self.accept, "primary")))
