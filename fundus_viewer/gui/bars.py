"""The strips that appear above and below the photo when they are needed."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSlider, QWidget

from fundus_viewer.anatomy.analysis import called_tilted
from fundus_viewer.exchange import readout
from fundus_viewer.gui import theme
from fundus_viewer.gui.looks import Looks
from fundus_viewer.gui.overlays import RIVAL_COLOURS
from fundus_viewer.gui.widgets import STRETCH, button, label, row
from fundus_viewer.study.records import Revision

RIVAL_KEYS = "6789"
FIRST_HINT = (
    "Drag an outline anywhere along it; dashed stretches are the least sure. Enter accepts and moves on. "
    "F1 shows all keys."
)


class HintBar(QWidget):
    def __init__(self, on_dismiss: Callable[[], None]) -> None:
        super().__init__()
        layout = row(label(FIRST_HINT, wrap=True), button("Got it", on_dismiss, focusable=False), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)


class HeatmapBar(QWidget):
    def __init__(self, looks: Looks, repaint: Callable[[], None]) -> None:
        super().__init__()
        self._looks, self._repaint = looks, repaint
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 100)
        self.slider.setValue(round(100 * looks.heatmap_opacity))
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setFixedWidth(140)
        self.slider.valueChanged.connect(self._set_opacity)
        self.meaning = label(role="muted", wrap=True)
        layout = row(self.meaning, label("Opacity"), self.slider, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def explain(self, probability: float | None) -> None:
        verdict = "tilted" if called_tilted(probability) else "not tilted"
        none = "There is no heatmap for this photo."
        self.meaning.setText(none if probability is None else f"Grad-CAM++: yellow speaks most for “{verdict}”.")

    def _set_opacity(self, percent: int) -> None:
        self._looks.heatmap_opacity = percent / 100
        self._repaint()


class AdjudicationBar(QWidget):
    def __init__(self, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self.picks = [button("", partial(trigger, f"pick {key}"), focusable=False) for key in RIVAL_KEYS]
        for pick, colour in zip(self.picks, RIVAL_COLOURS, strict=True):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(theme.MUTED))
            with QPainter(swatch) as painter:
                painter.fillRect(1, 1, 10, 10, colour)
            pick.setIcon(QIcon(swatch))
        self._average = button("A  Average", partial(trigger, "average"), focusable=False)
        self.setLayout(row(label("Adjudicating"), *self.picks, self._average, STRETCH, margin=6))

    def show_rivals(self, rivals: Sequence[Revision]) -> None:
        for number, pick in enumerate(self.picks):
            pick.setVisible(number < len(rivals))
            if number < len(rivals):
                grading = rivals[number].grading
                said = (
                    "ungradable"
                    if grading.status == "ungradable"
                    else readout.number(grading.shape and grading.shape.vcdr)
                )
                tilt = {True: ", tilted", False: ", not tilted", None: ""}[grading.tilted]
                pick.setText(f"{RIVAL_KEYS[number]}  {rivals[number].grader[:14]}: {said}{tilt}".replace("&", "&&"))
        self._average.setVisible(len(rivals) > 1)
