"""The study's settings."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label

_NUMBERS = {
    "vcdr_flag": "Flag a vCDR from",
    "asymmetry_flag": "Flag an asymmetry from",
    "dispute_vcdr": "Graders are in dispute beyond a vCDR difference of",
    "mm_per_pixel": "Millimetres per pixel, where a photo states none",
}
_SWITCHES = {
    "style": "Adjust proposals to how this study's graders draw",
    "masked": "Masked: graders see nothing of each other's work",
    "hide_model": "Hide the model's results from graders",
}


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Study settings", 520, 280)
        self._controller, settings = controller, controller.session.settings
        form = QFormLayout()
        self.numbers = {name: QDoubleSpinBox(maximum=1, singleStep=0.05, decimals=3) for name in _NUMBERS}
        self.numbers["mm_per_pixel"].setDecimals(6)
        self.numbers["mm_per_pixel"].setSingleStep(0.001)
        self.numbers["mm_per_pixel"].setSpecialValueText("unknown")
        for name, box in self.numbers.items():
            box.setValue(getattr(settings, name))
            form.addRow(label(_NUMBERS[name]), box)
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings, name))
        note = label("Masking guards against seeing by accident. It is no access control.", "muted")
        self.lay_out(
            form,
            *self.switches.values(),
            note,
            STRETCH,
            hbox(STRETCH, button("Save", self._save, "primary"), button("Cancel", self.reject)),
        )

    def _save(self) -> None:
        numbers = {name: box.value() for name, box in self.numbers.items()}
        switches = {name: box.isChecked() for name, box in self.switches.items()}
        self._controller.change_study(partial(self._controller.study.set, **numbers, **switches))
        self.accept()
