"""The part of the form that the study's lead has defined."""

from functools import partial

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from fundus_viewer.exchange.readout import answer_text
from fundus_viewer.gui.widgets.basics import label
from fundus_viewer.gui.widgets.compact import DropDown
from fundus_viewer.review import form_decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.form import ANSWER_DECIMALS, Answer, Answers, FormField, asked
from fundus_viewer.study.revisions import MAX_NOTE

# A comma counts as the decimal sign, since half of the world types it.
_NUMBER = QRegularExpression(rf"-?[0-9]{{0,9}}([.,][0-9]{{0,{ANSWER_DECIMALS}}})?")
_LABEL_WIDTH = 110


class OwnFields(QWidget):
    done_typing = Signal()
    rebuilt = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.controls: dict[FormField, QComboBox | QLineEdit] = {}
        self._rows = QFormLayout(self, verticalSpacing=3)
        self._rows.setContentsMargins(0, 0, 0, 0)

    def show_answers(self, answers: Answers) -> None:
        if (fields := asked(self._session.settings.form)) != list(self.controls):
            self._ask(fields)
        for field, control in self.controls.items():
            text = answer_text(field.answer_in(answers))
            if isinstance(control, QComboBox):
                control.setPlaceholderText(text)  # for a choice that the lead has since taken away
                control.setCurrentIndex(control.findText(text) if text else 0)
            elif not control.isModified() and control.text() != text:
                control.setText(text)

    def save_typed(self) -> None:
        for field, control in list(self.controls.items()):
            if isinstance(control, QLineEdit) and control.isModified():
                control.setModified(False)
                typed = _number_in(control.text()) if field.kind == "number" else control.text()
                self._session.take_typed(form_decisions.answer, field, typed)

    def _ask(self, fields: list[FormField]) -> None:
        self.save_typed()
        self.controls = {}
        while self._rows.rowCount():
            self._rows.removeRow(0)
        for field in fields:
            control = self._line(field) if field.kind in ("number", "text") else self._choice(field)
            control.setAccessibleName(f"{field.label}, required" if field.required else field.label)
            title = label(f"{field.label} *" if field.required else field.label, "muted", wrap=True)
            title.setFixedWidth(_LABEL_WIDTH)
            title.setToolTip("Required" if field.required else "")
            self._rows.addRow(title, control)
            self.controls[field] = control
        self.rebuilt.emit()

    def _line(self, field: FormField) -> QLineEdit:
        line = QLineEdit(maxLength=MAX_NOTE)
        if field.kind == "number":
            line.setValidator(QRegularExpressionValidator(_NUMBER, line))
        line.editingFinished.connect(self.save_typed)
        line.returnPressed.connect(self.done_typing)
        return line

    def _choice(self, field: FormField) -> QComboBox:
        answers: list[Answer | None] = [None, *((True, False) if field.kind == "yes/no" else field.choices)]
        box = DropDown(field.label)
        box.addItems([answer_text(answer) or "–" for answer in answers])
        box.activated.connect(partial(self._choose, field, answers))
        return box

    def _choose(self, field: FormField, answers: list[Answer | None], index: int) -> None:
        self._session.decide(form_decisions.answer, field, answers[index])
        self.done_typing.emit()


def _number_in(typed: str) -> float | None:
    return float(typed.replace(",", ".")) if typed.strip("-.,") else None
