"""The measurements below the vCDR. The rarer ones, and the model's own terms, fold away."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLabel, QSizePolicy, QWidget

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import rim_profile
from fundus_viewer.exchange import readout
from fundus_viewer.gui.panel.rim_diagram import RimDiagram
from fundus_viewer.gui.panel.rim_plot import RimPlot
from fundus_viewer.gui.panel.verdict_button import VerdictButton
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, vbox
from fundus_viewer.gui.widgets.compact import Details, OneLine
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.rows import Row

# By their labels in `readout.measurement_texts`.
_BESIDE_THE_DIAGRAM = ("hCDR", "Area CDR", "Ovality", "DDLS")
_FURTHER = (
    "Least rim ÷ axis",
    "Torsion",
    "To the fovea",
    "Torsion to it",
    "Disc area",
    "Cup area",
    "Rim area",
    "Chance of tilt",
)
_OF_THE_MODEL = ("Doubt", "Model")
_QUALITIES: Mapping[object, str] = {"good": "Good", "usable": "Usable", "poor": "Poor"}
_TILTS: Mapping[object, str] = {True: "Tilted", False: "Not tilted"}
_SIZES: Mapping[object, str] = {
    "small": "Small disc, under 1.5 mm",
    "average": "Average disc",
    "large": "Large disc, over 2 mm",
}


class Readings(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._values: dict[str, QLabel | VerdictButton] = {}
        self.diagram, self._profile = RimDiagram(), RimPlot()
        self.verdicts = {
            "Disc size": VerdictButton(session, "disc_size", "Disc size, for DDLS", _SIZES, key="K"),
            "Tilt": VerdictButton(session, "tilted", "Tilt", _TILTS, key="T"),
            "Quality": VerdictButton(session, "quality", "Quality", _QUALITIES),
        }
        self.adopt_size = button("", partial(session.decide, decisions.adopt_disc_size), "link", in_window=True)
        self.adopt_size.setToolTip("The disc's size class for DDLS, estimated from its distance to the fovea.")
        for control in (*self.verdicts.values(), self.adopt_size):
            control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._leading = self._form("Narrowest rim", "Asymmetry", "Disc size", "Tilt", "Quality")
        beside = hbox(self.diagram, vbox(STRETCH, self._form(*_BESIDE_THE_DIAGRAM), STRETCH))
        self.setLayout(vbox(beside, self._leading, spacing=2))
        on_tilt = label("Tilt is learned from the disc's shape. It is no diagnosis.", "muted", wrap=True)
        self.details = Details(vbox(self._profile, self._form(*_FURTHER, *_OF_THE_MODEL), on_tilt), in_window=True)

    def show_numbers(self, row: Row | None, marks: Marks | None, fellow: Row | None) -> None:
        texts = _texts(row, fellow) if row else {}
        for name, value in self._values.items():
            value.setText(texts.get(name, readout.UNKNOWN))
        size = row.size_to_adopt if row and row.vcdr is not None else None
        self.adopt_size.setText(f"Use estimate: {size}")
        self._leading.setRowVisible(self.adopt_size, size is not None and self._session.editable is not None)
        self._leading.setRowVisible(self._values["Asymmetry"], fellow is not None)
        self.diagram.show_eye(row, marks)
        if self.details.is_open:
            profile = rim_profile(marks, row.entry.summary.stretch) if row and marks else None
            self._profile.show_profile(profile, row.eye if row else None)

    def _form(self, *names: str) -> QFormLayout:
        form = QFormLayout(verticalSpacing=2, horizontalSpacing=8)
        for name in names:
            self._values[name] = value = self.verdicts.get(name) or OneLine(name=name)
            form.addRow(label(name, "muted"), value)
            if name == "Disc size":
                form.addRow("", self.adopt_size)
        return form


def _texts(row: Row, fellow: Row | None) -> dict[str, str]:
    return readout.measurement_texts(row) | {
        "Asymmetry": readout.asymmetry_text(row, fellow),
        "Quality": readout.quality_text(row),
        "Doubt": readout.number(row.doubt),
        "Model": row.model or readout.UNKNOWN,
    }
