"""The part of the form that the study's lead has defined."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange.readout import answer_text
from fundus_viewer.gui.widgets.basics import label, set_role
from fundus_viewer.gui.widgets.compact import DropDown
from fundus_viewer.review import form_decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.form import Answer, Answers, FormField, asked
from fundus_viewer.study.revisions import MAX_NOTE

_LABEL_WIDTH = 110


class OwnFields(QWidget):
    done_typing = Signal()
    rebuilt = Signal()
    refused = Signal(str)  # why

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.controls: dict[FormField, QComboBox | QLineEdit] = {}
        self._rows = QFormLayout(self, verticalSpacing=3)
        self._rows.setContentsMargins(0, 0, 0, 0)
        session.leaving.connect(self.leave_eye)

    def show_answers(self, answers: Answers) -> None:
        if (fields := asked(self._session.settings.form)) != list(self.controls):
            self._ask(fields)
        for field, control in self.controls.items():
            text = answer_text(field.answer_in(answers))
            set_role(self._rows.labelForField(control), "caution" if field.required and not text else "muted")
            if isinstance(control, QComboBox):
                control.setPlaceholderText(text)  # for a choice that the lead has since taken away
                control.setCurrentIndex(control.findText(text) if text else 0)
            elif not control.isModified() and control.text() != text:
                control.setText(text)

    def save_typed(self) -> None:
        """What is no number stays in its box, in the colour of a caution, until the grader leaves the eye."""
        for field, control in list(self.controls.items()):
            if not (isinstance(control, QLineEdit) and control.isModified()):
                continue
            try:
                answer = field.read(control.text())
            except FundusError as error:
                set_role(control, "refused")
                self.refused.emit(str(error))
                continue
            _settle(control)
            self._session.take_typed(form_decisions.answer, field, answer)

    def leave_eye(self) -> None:
        self.save_typed()
        for control in self.controls.values():
            if isinstance(control, QLineEdit):
                _settle(control)

    @property
    def unsaved(self) -> list[FormField]:
        return [field for field, control in self.controls.items() if control.property("role") == "refused"]

    def _ask(self, fields: list[FormField]) -> None:
        self.save_typed()
        self.controls = {}
        while self._rows.rowCount():
            self._rows.removeRow(0)
        for field in fields:
            control = self._line() if field.kind in ("number", "text") else self._choice(field)
            control.setAccessibleName(f"{field.label}, required" if field.required else field.label)
            title = label(f"{field.label}\N{NO-BREAK SPACE}*" if field.required else field.label, "muted", wrap=True)
            title.setFixedWidth(_LABEL_WIDTH)
            title.setToolTip("Required" if field.required else "")
            self._rows.addRow(title, control)
            self.controls[field] = control
        self.rebuilt.emit()

    def _line(self) -> QLineEdit:
        line = QLineEdit(maxLength=MAX_NOTE)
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


def _settle(line: QLineEdit) -> None:
    line.setModified(False)
    set_role(line, "")
