"""The study's settings."""

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, named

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
        super().__init__(parent, f"Settings of the study “{controller.study.root.name}”", 520, 280)
        self._controller, self._study, settings = controller, controller.study, controller.session.settings
        form = QFormLayout()
        self.numbers = {name: QDoubleSpinBox(maximum=1, singleStep=0.05, decimals=3) for name in _NUMBERS}
        self.numbers["mm_per_pixel"].setDecimals(6)
        self.numbers["mm_per_pixel"].setSingleStep(0.001)
        self.numbers["mm_per_pixel"].setSpecialValueText("unknown")
        for name, box in self.numbers.items():
            box.setValue(getattr(settings, name))
            form.addRow(label(_NUMBERS[name]), named(box, _NUMBERS[name]))
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings, name))
        self._as_opened = self._values()
        note = label("Masking guards against seeing by accident. It is no access control.", "muted")
        self.lay_out(
            form,
            *self.switches.values(),
            note,
            STRETCH,
            hbox(STRETCH, button("Save", self._save, "primary"), button("Cancel", self.reject)),
        )

    def _values(self) -> dict[str, float | bool]:
        numbers = {name: box.value() for name, box in self.numbers.items()}
        return numbers | {name: box.isChecked() for name, box in self.switches.items()}

    def _save(self) -> None:
        """Only what was changed here, since the rest may have been changed elsewhere."""
        if changed := {name: value for name, value in self._values().items() if value != self._as_opened[name]}:
            self._controller.change_settings(self._study, changed)
        self.accept()
