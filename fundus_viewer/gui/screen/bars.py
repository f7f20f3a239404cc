"""The strips that appear above and below the photo when they are needed."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSlider, QWidget

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.exchange import readout
from fundus_viewer.gui.photo.display import DisplayOptions, heat_colours
from fundus_viewer.gui.photo.overlays import RIVAL_STYLES, LineStyle, rival_pen
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, to_image, without_mnemonics
from fundus_viewer.gui.widgets.compact import OneLine
from fundus_viewer.study.revisions import Revision
from fundus_viewer.wording import joined

RIVAL_KEYS = ("6", "7", "8", "9")
_SWATCH = QSize(28, 12)


class HeatmapBar(QWidget):
    def __init__(self, display: DisplayOptions, repaint: Callable[[], None]) -> None:
        super().__init__()
        self._display, self._repaint = display, repaint
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 100)
        self.slider.setValue(round(100 * display.heatmap_opacity))
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.setAccessibleName("The heatmap's opacity")
        self.slider.setFixedWidth(80)
        self.slider.valueChanged.connect(self._set_opacity)
        self._meaning, self.legend = OneLine(name="What the heatmap shows"), label()
        self.legend.setPixmap(
            QPixmap.fromImage(to_image(heat_colours(np.tile(np.arange(0, 256, 3, dtype=np.uint8), (12, 1)))))
        )
        self.legend.setToolTip("Grad-CAM++ of the tilt classifier, scaled to its strongest place in this photo")
        scale = (label("little", "muted"), self.legend, label("most", "muted"))
        layout = hbox(self._meaning, *scale, label("   Opacity"), self.slider, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def explain(self, evidence: Analysis | None) -> None:
        if evidence and evidence.heatmap:
            verdict = readout.TILT_VERDICTS[evidence.heatmap.is_for_tilt or evidence.tilted]
            self._meaning.setText(f"What speaks for “{verdict}”, however faintly. It is no map of disease.")
        else:
            self._meaning.setText("There is no heatmap for this photo.")

    def _set_opacity(self, percent: int) -> None:
        self._display.heatmap_opacity = percent / 100
        self._repaint()


class AdjudicationBar(QWidget):
    def __init__(self, request: Callable[[str], None]) -> None:
        super().__init__()
        self._picks = [button("", partial(request, f"pick {key}"), in_window=True) for key in RIVAL_KEYS]
        for pick, style, key in zip(self._picks, RIVAL_STYLES, RIVAL_KEYS, strict=True):
            pick.setIcon(_swatch(style))
            pick.setIconSize(_SWATCH)
            pick.setToolTip(f"Take this grading ({key})")
        self._average = button("Average", partial(request, "average"), in_window=True, tip="A")
        self.setLayout(hbox(label("Adjudicating"), *self._picks, self._average, STRETCH, margin=6))

    def show_rivals(self, rivals: Sequence[Revision]) -> None:
        for pick, rival in zip_longest(self._picks, rivals[: len(RIVAL_KEYS)]):
            pick.setVisible(rival is not None)
            if rival:
                pick.setText(without_mnemonics(f"{rival.grader[:14]}: {_in_brief(rival)}"))
        self._average.setVisible(len(rivals) > 1)


def _in_brief(rival: Revision) -> str:
    grading = rival.grading
    measured = "no ratio" if grading.vcdr is None else readout.number(grading.vcdr)
    outcome = "ungradable" if grading.status == "ungradable" else measured
    return joined(", ", outcome, readout.TILT_VERDICTS[grading.tilted], grading.eye)


def _swatch(style: LineStyle) -> QIcon:
    swatch = QPixmap(_SWATCH)
    swatch.fill(QColor(theme.BACKDROP))
    with QPainter(swatch) as painter:
        painter.setPen(rival_pen(style))
        painter.drawLine(0, _SWATCH.height() // 2, _SWATCH.width(), _SWATCH.height() // 2)
    return QIcon(swatch)
