"""The strips that appear above and below the photo when they are needed."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSlider, QWidget

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.exchange import readout
from fundus_viewer.gui.photo.display import DisplayOptions
from fundus_viewer.gui.photo.overlays import RIVAL_COLOURS
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, without_mnemonics
from fundus_viewer.study.revisions import Revision
from fundus_viewer.wording import joined

RIVAL_KEYS = ("6", "7", "8", "9")
FIRST_HINT = (
    "Drag an outline anywhere along it; dashed stretches are the least sure. Enter accepts and moves on. "
    "F1 shows all keys."
)


class HintBar(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        layout = hbox(label(FIRST_HINT, wrap=True), button("Got it", self._dismiss, focusable=False), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        if preferences.text("hint_seen"):
            self.hide()

    def _dismiss(self) -> None:
        self.hide()
        self._preferences.put("hint_seen", "yes")


class HeatmapBar(QWidget):
    def __init__(self, display: DisplayOptions, repaint: Callable[[], None]) -> None:
        super().__init__()
        self._display, self._repaint = display, repaint
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 100)
        self.slider.setValue(round(100 * display.heatmap_opacity))
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setFixedWidth(140)
        self.slider.valueChanged.connect(self._set_opacity)
        self._meaning = label(role="muted", wrap=True)
        layout = hbox(self._meaning, label("Opacity"), self.slider, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def explain(self, evidence: Analysis | None) -> None:
        if evidence and evidence.heatmap:
            verdict = readout.TILT_VERDICTS[evidence.heatmap.is_for_tilt or evidence.tilted]
            self._meaning.setText(f"Grad-CAM++: yellow speaks most for “{verdict}”.")
        else:
            self._meaning.setText("There is no heatmap for this photo.")

    def _set_opacity(self, percent: int) -> None:
        self._display.heatmap_opacity = percent / 100
        self._repaint()


class AdjudicationBar(QWidget):
    def __init__(self, request: Callable[[str], None]) -> None:
        super().__init__()
        self._picks = [button("", partial(request, f"pick {key}"), focusable=False) for key in RIVAL_KEYS]
        for pick, colour in zip(self._picks, RIVAL_COLOURS, strict=True):
            pick.setIcon(_swatch(colour))
        self._average = button("A  Average", partial(request, "average"), focusable=False)
        self.setLayout(hbox(label("Adjudicating"), *self._picks, self._average, STRETCH, margin=6))

    def show_rivals(self, rivals: Sequence[Revision]) -> None:
        for key, pick, rival in zip_longest(RIVAL_KEYS, self._picks, rivals[: len(RIVAL_KEYS)]):
            pick.setVisible(rival is not None)
            if rival:
                pick.setText(without_mnemonics(f"{key}  {rival.grader[:14]}: {_in_brief(rival)}"))
        self._average.setVisible(len(rivals) > 1)


def _in_brief(rival: Revision) -> str:
    grading = rival.grading
    outcome = "ungradable" if grading.status == "ungradable" else readout.number(grading.vcdr)
    return joined(", ", outcome, readout.TILT_VERDICTS[grading.tilted], grading.eye)


def _swatch(colour: QColor) -> QIcon:
    swatch = QPixmap(12, 12)
    swatch.fill(QColor(theme.MUTED))
    with QPainter(swatch) as painter:
        painter.fillRect(1, 1, 10, 10, colour)
    return QIcon(swatch)
