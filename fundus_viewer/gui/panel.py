"""The right-hand panel: the current eye's numbers and the grader's marks."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QGridLayout, QLabel, QLineEdit, QScrollArea, QSizePolicy, QWidget

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.measures import rim_profile
from fundus_viewer.exchange import readout
from fundus_viewer.gui import theme
from fundus_viewer.gui.plots import RimPlot
from fundus_viewer.gui.widgets import STRETCH, button, column, holder, label, row
from fundus_viewer.review.session import Session
from fundus_viewer.study.records import FINDINGS, MAX_NOTE
from fundus_viewer.study.rows import Row

WIDTH = 296
_LEADING = ("hCDR", "Area CDR", "Narrowest rim", "DDLS", "Asymmetry", "Tilt")
_FURTHER = ("Rim I S N T", "ISNT", "Ovality", "Torsion", "Disc area", "Cup area", "Rim area")
_CHIPS = ("Haemorrhage", "Notch", "Fibre defect", "Atrophy", "Refer")


class Panel(QWidget):
    done_typing = Signal()

    def __init__(self, session: Session, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self.fellow: Row | None = None
        self.misfiled = False
        self.eye, self._identity = label(role="heading"), label(role="muted")
        self.vcdr, self.flag = label(role="figure"), label(role="caution")
        self.status, self.caution = label(), label(role="caution", wrap=True)
        for text in (self._identity, self.status, self.caution):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.values: dict[str, QLabel] = {}
        further = holder(self._form(_FURTHER))
        further.hide()
        more = button("More measurements", lambda: further.setVisible(further.isHidden()), "link", focusable=False)
        self.rim = RimPlot()
        self._tilt_note = label("Tilt is learned from the disc's shape. It is no diagnosis.", "muted", wrap=True)
        self.marks = {
            name: button(f"{key}  {text}", partial(trigger, name), "chip", False)
            for key, (name, text) in enumerate(zip(FINDINGS, _CHIPS, strict=True), 1)
        }
        self.marks["flag"] = button("F  Flag", partial(trigger, "flag"), "chip", False)
        chips = QGridLayout()
        for number, chip in enumerate(self.marks.values()):
            chip.setCheckable(True)
            chips.addWidget(chip, number // 2, number % 2)
        self.note = QLineEdit(placeholderText="Note (M)", maxLength=MAX_NOTE)
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.editingFinished.connect(self.save_note)
        self.note.returnPressed.connect(self.done_typing)
        self.accept = button("Accept  (Enter)", partial(trigger, "accept"), "primary", False)
        self._ungradable = button("Ungradable", partial(trigger, "ungradable"), focusable=False)
        figure = row(self.vcdr, column(label("vCDR", "muted"), self.flag, margin=8), STRETCH)
        readings = column(
            self.eye,
            self._identity,
            figure,
            self.status,
            self.caution,
            self._form(_LEADING),
            self._tilt_note,
            self.rim,
            more,
            further,
            STRETCH,
        )
        readings.setSpacing(4)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(holder(readings))
        self.setLayout(column(scroll, chips, self.note, row(self.accept, self._ungradable), margin=10))
        self.setFixedWidth(WIDTH)
        self._note_is_of: str | None = None

    def _form(self, names: tuple[str, ...]) -> QFormLayout:
        form = QFormLayout()
        form.setContentsMargins(0, 2, 0, 2)
        form.setVerticalSpacing(3)
        for name in names:
            title = label(name, "muted")
            title.setFixedWidth(96)
            self.values[name] = label()
            self.values[name].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            form.addRow(title, self.values[name])
        return form

    def save_note(self) -> None:
        if self.note.isModified() and self._note_is_of == self._session.current:
            self.note.setModified(False)
            self._session.write_note(self.note.text())

    def refresh(self) -> None:
        work = self._session.work
        shown = work.row if work else self._session.row
        self.setEnabled(shown is not None)
        self.show_numbers(None)
        if shown is None:
            return
        self.eye.setText(readout.EYE_NAMES[shown.eye])
        self.eye.setToolTip(f"From the {shown.eye_source}. E changes it." if shown.eye else "E sets it.")
        patient = shown.facts.patient and f"Patient {shown.facts.patient}"
        self._identity.setText(" · ".join(filter(None, [patient, readout.visit_text(shown)])) or shown.file)
        final = work.final_row if work else shown
        cautions = [
            f"Doubtful: {shown.entry.remarks}." if shown.doubtful else "",
            f"{final.status.capitalize()}: {final.reason}."
            if final.reason and (final.reviewed or not shown.shape)
            else "",
            f"Check the eye: {shown.eye_warning}." if shown.eye_warning else "",
            "The same photo is filed under another patient." if self.misfiled else "",
            "The cup is unknown: W draws it, 0 marks it absent." if shown.shape and shown.vcdr is None else "",
        ]
        self.caution.setText("\n".join(filter(None, cautions)))
        self.caution.setVisible(any(cautions))
        for name, chip in self.marks.items():
            chip.setEnabled(self._session.can_edit)
            chip.setChecked(bool(work) and (work.grading.flagged if name == "flag" else name in work.grading.findings))  # type: ignore[union-attr]
        if not (self.note.isModified() and self._note_is_of == shown.id):
            self.note.setText(work.grading.note if work else "")
        self._note_is_of = shown.id
        self.note.setPlaceholderText(final.grading.note or "Note (M)")
        self.note.setReadOnly(not self._session.can_edit)
        self.accept.setEnabled(self._session.can_edit and bool(work and (work.outlines or work.grading.is_final)))
        self._ungradable.setEnabled(self._session.can_edit)

    def show_numbers(self, dragged: Outlines | None) -> None:
        work, settings = self._session.work, self._session.settings
        shown = (work.row_while_dragging(dragged) if dragged else work.row) if work else self._session.row
        texts = readout.measurement_texts(shown) if shown else {}
        if shown:
            texts["Asymmetry"] = readout.asymmetry_text(shown, self.fellow, settings)
        for name, value in self.values.items():
            value.setText(texts.get(name, readout.UNKNOWN))
        self.vcdr.setText(readout.vcdr_text(shown, settings) if shown else readout.UNKNOWN)
        self.flag.setText(f"▲ ≥ {settings.vcdr_flag:.2f}" if shown and shown.vcdr_flagged(settings) else "")
        by = (
            f" by {shown.grader}"
            if shown and shown.grader and shown.grading.status and shown.status != "disputed"
            else ""
        )
        self.status.setText(f"{theme.STATUS_STYLE[shown.status][0]} {shown.status.capitalize()}{by}" if shown else "")
        outlines = dragged or (work.outlines if work else None)
        self.rim.show_profile(
            rim_profile(outlines, work.stretch) if outlines and work else None, shown.eye if shown else None
        )
