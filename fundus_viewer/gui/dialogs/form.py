"""Where the lead defines the study's own fields."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, holder, label, vbox
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study import form
from fundus_viewer.study.form import FieldKind, FormField
from fundus_viewer.study.revisions import tidied_name

_KINDS: dict[FieldKind, str] = {"choice": "Choice", "yes/no": "Yes or no", "number": "Number", "text": "Text"}
_ABOUT = "Graders get these fields below the findings, and each becomes a column of the report."


class FormDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "The study's own fields", 780, 440)
        self._controller, self._study = controller, controller.study
        self._fields = list(controller.session.settings.form)  # a new one has no name until it is saved
        self._choices_before = {each.name: (*each.former_choices, *each.choices) for each in self._fields}
        self._is_filling = False
        self.table, self.message = Table("Fields"), label(role="caution", wrap=True)
        self.table.give_room_to_first_column()
        self.table.selectionModel().currentRowChanged.connect(self._show_field)
        self.add, self.remove = button("Add a field", self._add), button("Remove", self._remove)
        self._moves = [button("Up", lambda: self._move(-1)), button("Down", lambda: self._move(1))]
        listed = vbox(self.table, hbox(self.add, self.remove, *self._moves, STRETCH))
        self._editor = self._field_editor()
        self.save = button("Save", self._save, "primary")
        buttons = hbox(STRETCH, self.save, button("Cancel", self.reject))
        self.lay_out(label(_ABOUT, wrap=True), hbox(listed, self._editor), self.message, buttons)
        self._list(selected=0)

    def _field_editor(self) -> QWidget:
        self.label, self.kind = QLineEdit(maxLength=form.MAX_LABEL), QComboBox()
        self.kind.addItems(list(_KINDS.values()))
        self.choices = QPlainTextEdit(placeholderText="One on each line", tabChangesFocus=True)
        self.tolerance = QDoubleSpinBox(maximum=1e6, decimals=form.ANSWER_DECIMALS)
        self.tolerance.setToolTip("Two graders' numbers within this are averaged. Further apart, they need a ruling.")
        self.required, self.asked = QCheckBox("Required to accept an eye"), QCheckBox("Show it to graders")
        self.asked.setToolTip("A field that is no longer asked keeps its answers and its column.")
        self._rows = QFormLayout()
        rows = {"Name": self.label, "Kind": self.kind, "Choices": self.choices, "Graders may differ by": self.tolerance}
        for title, control in rows.items():
            control.setAccessibleName(title)
            self._rows.addRow(title, control)
        for box in (self.required, self.asked):
            self._rows.addRow("", box)
            box.clicked.connect(self._take_edit)
        for edited in (
            self.label.textEdited,
            self.kind.activated,
            self.choices.textChanged,
            self.tolerance.valueChanged,
        ):
            edited.connect(self._take_edit)
        editor = holder(self._rows)
        editor.setFixedWidth(340)
        return editor

    def _list(self, selected: int) -> None:
        self.table.fill(
            [("field", "kind", ""), *((each.label, _KINDS[each.kind], _state(each)) for each in self._fields)]
        )
        self.table.selectRow(min(selected, len(self._fields) - 1))
        self._show_field()

    def _show_field(self) -> None:
        selected = self.table.selected
        for control in (self._editor, self.remove, *self._moves):
            control.setEnabled(selected is not None)
        field = _new_field() if selected is None else self._fields[selected]
        self._rows.setRowVisible(self.choices, field.kind == "choice")
        self._rows.setRowVisible(self.tolerance, field.kind == "number")
        self._rows.setRowVisible(self.asked, bool(field.name))
        self.kind.setEnabled(not field.name)  # it may have answers
        if self._is_filling:
            return
        self._is_filling = True
        self.label.setText(field.label)
        self.kind.setCurrentText(_KINDS[field.kind])
        self.choices.setPlainText("\n".join(field.choices))
        self.tolerance.setValue(field.tolerance)
        self.required.setChecked(field.required)
        self.asked.setChecked(not field.retired)
        self._is_filling = False

    def _take_edit(self) -> None:
        if self._is_filling or (selected := self.table.selected) is None:
            return
        kind = list(_KINDS)[self.kind.currentIndex()]
        choices = dict.fromkeys(filter(None, map(tidied_name, self.choices.toPlainText().splitlines())))
        self._fields[selected] = replace(
            self._fields[selected],
            label=tidied_name(self.label.text()),
            kind=kind,
            choices=tuple(choices) if kind == "choice" else (),
            tolerance=self.tolerance.value() if kind == "number" else 0,
            required=self.required.isChecked(),
            retired=not self.asked.isChecked(),
        )
        self._is_filling = True  # so that what is being typed stays as it is
        self._list(selected)
        self._is_filling = False

    def _add(self) -> None:
        self._fields.append(_new_field())
        self._list(len(self._fields))
        self.label.setFocus()

    def _remove(self) -> None:
        selected = self.table.selected or 0
        if (field := self._fields[selected]).name:
            self._fields[selected] = replace(field, retired=True)
        else:
            del self._fields[selected]
        self._list(selected)

    def _move(self, by: int) -> None:
        selected = self.table.selected or 0
        self._fields.insert(to := max(selected + by, 0), self._fields.pop(selected))
        self._list(to)

    def _save(self) -> None:
        fields = list(self._fields)
        for number, field in enumerate(fields):
            dropped = (choice for choice in self._choices_before.get(field.name, ()) if choice not in field.choices)
            name = field.name or form.name_for(field.label, fields)
            fields[number] = replace(field, name=name, former_choices=tuple(dropped))
        try:
            form.check(tuple(fields))
        except FundusError as error:
            self.message.setText(str(error))
            return
        self._controller.change_settings(self._study, {"form": tuple(fields)})
        self.accept()


def _new_field() -> FormField:
    return FormField(name="", label="", kind="choice")


def _state(field: FormField) -> str:
    if field.retired:
        return "no longer asked"
    return "required" if field.required else ""
