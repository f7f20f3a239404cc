"""The current eye's numbers, what needs attention, and the grader's findings and note."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QGridLayout, QLabel, QLineEdit, QPushButton, QScrollArea, QWidget

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import rim_profile
from fundus_viewer.exchange import readout
from fundus_viewer.gui.panel.cautions import cautions
from fundus_viewer.gui.panel.rim_plot import RimPlot
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, holder, label, vbox
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.revisions import FINDINGS, MAX_NOTE, UNTOUCHED
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined

WIDTH = 296
# By their labels in `readout.measurement_texts`.
_LEADING = ("hCDR", "Area CDR", "Narrowest rim", "DDLS", "Asymmetry", "Quality", "Tilt")
_FURTHER = (
    "Rim I S N T",
    "ISNT",
    "Ovality",
    "Torsion",
    "To the fovea",
    "Torsion to it",
    "Disc area",
    "Cup area",
    "Rim area",
)
_SHORT_FINDINGS = {"haemorrhage": "Haemorrhage", "fibre_defect": "Fibre defect", "atrophy": "Atrophy"}


class Panel(QWidget):
    done_typing = Signal()

    def __init__(self, session: Session, request: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._fellow: Row | None = None
        self.eye, self._identity = label(role="heading"), label(role="muted", may_be_cut=True)
        self.vcdr, self._flag = label(role="figure"), label(role="caution")
        self._status, self.cautions = label(may_be_cut=True), label(role="caution", wrap=True, may_be_cut=True)
        self.range, self.style_note = label(), label(role="muted", wrap=True, may_be_cut=True)
        self.range.setToolTip("This study's graders would draw within it in nine of ten such eyes.")
        self._values: dict[str, QLabel] = {}
        self._rim = RimPlot()
        self.adopt_size = button("", partial(session.decide, decisions.adopt_disc_size), "link", focusable=False)
        self.adopt_size.setToolTip("The disc's size class for DDLS, estimated from its distance to the fovea.")
        self._findings = {
            name: _chip(f"{key}  {_SHORT_FINDINGS.get(name, text)}", partial(request, name))
            for key, (name, text) in enumerate(FINDINGS.items(), 1)
        }
        self._flagged = _chip("F  Flag", partial(request, "flag"))
        chips = QGridLayout()
        for number, chip in enumerate([*self._findings.values(), self._flagged]):
            chips.addWidget(chip, number // 2, number % 2)
        self.note = QLineEdit(placeholderText="Note (M)", maxLength=MAX_NOTE)
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.editingFinished.connect(self.save_note)
        self.note.returnPressed.connect(self.done_typing)
        self._accept = button("Accept  (Enter)", partial(request, "accept"), "primary", focusable=False)
        self._ungradable = button("Ungradable", partial(request, "ungradable"), focusable=False)
        self.setLayout(vbox(self._readings(), chips, self.note, hbox(self._accept, self._ungradable), margin=10))
        self.setFixedWidth(WIDTH)
        session.leaving.connect(self.save_note)
        session.changed.connect(self._show_note)
        self._show_note()

    def save_note(self) -> None:
        if self.note.isModified():
            self.note.setModified(False)
            self._session.write_note(self.note.text())

    def refresh(self, fellow: Row | None, warnings: Sequence[str]) -> None:
        self._fellow = fellow
        shown = self._session.shown
        row = shown.row if shown else self._session.row
        self.setEnabled(row is not None)
        self.show_numbers(None)
        if row is None:
            return
        final = shown.final_row if shown else row
        self.eye.setText(readout.EYE_NAMES[row.eye])
        self.eye.setToolTip(f"From the {row.eye_source}. E changes it." if row.eye else "E sets it.")
        patient = f"Patient {row.facts.patient}" if row.facts.patient else ""
        self._identity.setText(joined(" · ", patient, readout.visit_text(row)) or row.file)
        self.cautions.setText("\n".join(cautions(row, final, shown, warnings)))
        self.cautions.setVisible(bool(self.cautions.text()))
        self._show_controls()

    def show_numbers(self, dragged: Marks | None) -> None:
        shown, row, profile = self._session.shown, self._session.row, None
        if shown:
            row = shown.row_while_dragging(dragged) if dragged else shown.row
            if marks := dragged or shown.marks:
                profile = rim_profile(marks, shown.stretch)
        texts = readout.measurement_texts(row) if row else {}
        if row:
            texts |= {"Asymmetry": readout.asymmetry_text(row, self._fellow), "Quality": readout.quality_text(row)}
        size = row.size_to_adopt if row and row.vcdr is not None else None
        self.adopt_size.setText(f"Use “{size}”, as the fovea suggests")
        self.adopt_size.setVisible(size is not None and self._session.editable is not None)
        for name, value in self._values.items():
            value.setText(texts.get(name, readout.UNKNOWN))
        self.vcdr.setText(readout.vcdr_text(row) if row else readout.UNKNOWN)
        self._flag.setText(readout.flag_text(row.settings.vcdr_flag) if row and row.vcdr_flagged else "")
        self._status.setText(_status_text(row) if row else "")
        self._show_style(row)
        self._rim.show_profile(profile, row.eye if row else None)

    def _show_style(self, row: Row | None) -> None:
        likely, adjusted = (readout.range_text(row), readout.style_text(row)) if row else ("", "")
        self.range.setText(f"90% range {likely}" if likely else "")
        self.range.setVisible(bool(likely))
        if row and adjusted:
            self.style_note.setText(
                f"Outlines {adjusted}. Key O shows the plain model's: {readout.number(row.model_vcdr)}."
            )
        self.style_note.setVisible(bool(adjusted))

    def _show_controls(self) -> None:
        shown, editable = self._session.shown, self._session.editable
        grading = shown.grading if shown else UNTOUCHED
        for name, chip in self._findings.items():
            chip.setChecked(shown is not None and name in shown.findings)
        self._flagged.setChecked(grading.flagged)
        for control in (*self._findings.values(), self._flagged, self._ungradable):
            control.setEnabled(editable is not None)
        self._accept.setEnabled(editable is not None and editable.can_be_accepted)

    def _show_note(self) -> None:
        if not self.note.isModified() and self.note.text() != self._session.note:
            self.note.setText(self._session.note)

    def _readings(self) -> QScrollArea:
        further = holder(self._form(_FURTHER))
        further.hide()
        readings = vbox(
            self.eye,
            self._identity,
            hbox(self.vcdr, vbox(label("vCDR", "muted"), self.range, self._flag, margin=8), STRETCH),
            self._status,
            self.style_note,
            self.cautions,
            self._form(_LEADING),
            label("Tilt is learned from the disc's shape. It is no diagnosis.", "muted", wrap=True),
            self._rim,
            button("More measurements", lambda: further.setVisible(further.isHidden()), "link", focusable=False),
            further,
            STRETCH,
        )
        readings.setSpacing(4)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(holder(readings))
        return scroll

    def _form(self, names: tuple[str, ...]) -> QFormLayout:
        form = QFormLayout()
        form.setContentsMargins(0, 2, 0, 2)
        form.setVerticalSpacing(3)
        for name in names:
            title = label(name, "muted")
            title.setFixedWidth(96)
            self._values[name] = label(may_be_cut=True)
            form.addRow(title, self._values[name])
            if name == "DDLS":
                form.addRow(self.adopt_size)
        return form


def _chip(text: str, on_click: Callable[[], None]) -> QPushButton:
    chip = button(text, on_click, "chip", focusable=False)
    chip.setCheckable(True)
    return chip


def _status_text(row: Row) -> str:
    text = f"{theme.STATUS_STYLES[row.status].sign} {row.status.capitalize()}"
    is_somebodys = row.grader and row.grading.status not in ("", "disputed")
    return f"{text} by {row.grader}" if is_somebodys else text
