"""A plot in the window's colours, which takes neither the mouse nor the keys."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from fundus_viewer.gui.widgets import theme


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
