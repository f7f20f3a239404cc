"""One eye's visits: side by side at one scale, flickering, and as a trend."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLabel, QScrollArea, QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, holder, label, named, to_image, vbox
from fundus_viewer.gui.widgets.compact import OneLine
from fundus_viewer.gui.widgets.plot import Plot
from fundus_viewer.review.visits import Visit, aligned_visits
from fundus_viewer.study.patients import runs_of_one_source, visit_position
from fundus_viewer.study.rows import Row

LARGE, SMALL = 350, 170
TALL_ENOUGH = 670  # for the large picture
FLICKER_MILLISECONDS = 450


class VisitsDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController, rows: Sequence[Row]) -> None:
        super().__init__(parent, f"Visits: patient {rows[0].facts.patient}, {rows[0].eye}", 1040, 680)
        self.visits: list[Visit] = []
        self._strip = hbox()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setFixedHeight(SMALL + 64)
        scroll.setWidget(holder(self._strip))
        self.flicker, self._showing = QLabel("Aligning…"), label()
        self._side = LARGE if self.height() >= TALL_ENOUGH else SMALL
        self.flicker.setFixedSize(self._side, self._side)
        self.pair = named(QComboBox(), "First visit"), named(QComboBox(), "Second visit")
        self._turns = cycle(self.pair)
        self._outlined = QCheckBox("Outlines")
        self._timer = QTimer(self, interval=FLICKER_MILLISECONDS)
        self._timer.timeout.connect(self._flick)
        runs = runs_of_one_source(rows)
        note = "Hollow marks are automatic results."
        if len(runs) > 1:
            note += " The line breaks where the model or grader changes: a step there may be theirs."
        self.lay_out(
            scroll,
            hbox(
                vbox(self.flicker, self._showing),
                vbox(_trend(runs, controller.session.settings.vcdr_flag), label(note, "muted", wrap=True)),
            ),
            hbox(label("Flicker"), *self.pair, self._outlined, STRETCH, button("Close", self.accept, "primary")),
        )
        controller.worker.run(
            partial(aligned_visits, controller.study, rows, round(LARGE * self.devicePixelRatioF())), self._fill, self
        )

    def _fill(self, visits: list[Visit]) -> None:
        self.visits = visits
        for visit in visits:
            picture, source = QLabel(), OneLine("muted")
            source.setText(readout.source_text(visit.row))
            picture.setPixmap(self._pixmap(visit, SMALL, outlined=True))
            source.setFixedWidth(SMALL)
            self._strip.addLayout(
                vbox(
                    picture,
                    label(f"{readout.visit_text(visit.row)}   vCDR {readout.number(visit.row.vcdr)}"),
                    source,
                    STRETCH,
                )
            )
        self._strip.addStretch()
        for box in self.pair:
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.addItems([readout.visit_text(visit.row) for visit in visits])
        self.pair[1].setCurrentIndex(len(visits) - 1)
        if visits:
            self._flick()
            self._timer.start()
        else:
            self.flicker.setText("No visit has both a photo and outlines.")

    def _pixmap(self, visit: Visit, side: int, outlined: bool) -> QPixmap:
        ratio = self.devicePixelRatioF()
        image = to_image(visit.outlined if outlined else visit.plain)
        pixmap = QPixmap.fromImage(image.scaledToWidth(round(side * ratio), Qt.TransformationMode.SmoothTransformation))
        pixmap.setDevicePixelRatio(ratio)
        return pixmap

    def _flick(self) -> None:
        visit = self.visits[next(self._turns).currentIndex()]
        self.flicker.setPixmap(self._pixmap(visit, self._side, self._outlined.isChecked()))
        self._showing.setText(
            readout.visit_text(visit.row) + ("" if visit.on_vessels else ": vessels do not match; aligned on the disc")
        )


def _trend(runs: list[list[Row]], flag: float) -> Plot:
    plot = Plot(y_label="vCDR")
    for run in runs:
        fill = None if run[0].status == "automatic" else theme.ACCENT
        plot.plot(
            [visit_position(row) for row in run],
            [row.vcdr for row in run],
            pen=theme.ACCENT,
            symbol="o",
            symbolPen=theme.ACCENT,
            symbolBrush=fill,
        )
    dates = [(visit_position(row), readout.visit_text(row)) for run in runs for row in run]
    plot.getAxis("bottom").setTicks([[], dates])  # as minor ticks, whose labels give way when they are crowded
    plot.getViewBox().setDefaultPadding(0.1)
    plot.level(flag)
    plot.setYRange(0, 1.04, padding=0)
    return plot
