"""The rim's width all round the disc."""

import numpy as np
import pyqtgraph as pg

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.anatomy.measures import rim_axis, rim_in_order
from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.plot import Plot

_PLOTTED_DEGREES = np.arange(0, 361, 3)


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
        if profile is None:
            self._curve.setData([], [])
        else:
            self._curve.setData(_PLOTTED_DEGREES, rim_in_order(profile, eye)[_PLOTTED_DEGREES])
