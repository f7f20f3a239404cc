"""The findings to tick, each with where it has been placed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy, QWidget

from fundus_viewer.anatomy.lesions import ATROPHY, SPOT_FINDINGS
from fundus_viewer.exchange import readout
from fundus_viewer.gui.widgets.basics import button
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.revisions import FINDINGS, UNTOUCHED

_SHORT = {"haemorrhage": "Haemorrhage", "fibre_defect": "Fibre defect", "atrophy": "Atrophy"}
_INVITATIONS = {**dict.fromkeys(SPOT_FINDINGS, "Place…"), ATROPHY: "Outline…"}
_LONGEST_TEXT = 24


class Findings(QWidget):
    def __init__(self, request: Callable[[str], None]) -> None:
        super().__init__()
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        self.boxes, self.places = {}, {}
        for line, (name, text) in enumerate(FINDINGS.items()):
            self.boxes[name] = _box(_SHORT.get(name, text), f"{text} ({line + 1})", partial(request, name))
            grid.addWidget(self.boxes[name], line, 0)
            if name in _INVITATIONS:
                self.places[name] = button("", partial(request, f"place {name}"), "link", in_window=True)
                self.places[name].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                self.places[name].setAccessibleName(f"Place the {text.lower()}")
                grid.addWidget(self.places[name], line, 1)
        self.flag = _box("Flag", "Flag for another look (F)", partial(request, "flag"))
        grid.addWidget(self.flag, len(FINDINGS) - 1, 1)
        self.unjudgeable = _box(
            "The cup cannot be judged", "Keeps the disc, and gives no ratios (Q)", partial(request, "unjudgeable")
        )
        grid.addWidget(self.unjudgeable, len(FINDINGS), 0, 1, 2)
        grid.setColumnStretch(1, 1)
        self.setLayout(grid)

    def show_eye(self, shown: ShownEye | None) -> None:
        for name, box in self.boxes.items():
            box.setChecked(shown is not None and name in shown.findings)
        for name, place in self.places.items():
            where = readout.places_text(name, shown.lesions, shown.row) if shown else ""
            fits = len(where) <= _LONGEST_TEXT
            place.setText((where if fits else f"{where[:_LONGEST_TEXT]}…") or _INVITATIONS[name])
            place.setToolTip(f"{where}. Click to add another." if where else "Show where it is on the photo")
        self.flag.setChecked((shown.grading if shown else UNTOUCHED).flagged)
        self.unjudgeable.setChecked(shown is not None and shown.row.grading.cup_unjudgeable)
        self.unjudgeable.setEnabled(shown is not None and shown.marks is not None)


def _box(text: str, tip: str, on_click: Callable[[], None]) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    box.setMinimumHeight(20)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.clicked.connect(lambda: on_click())
    return box
