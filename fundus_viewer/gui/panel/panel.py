"""The current eye as a clinician would note it: the vCDR, what needs attention, the measurements and the form."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QWidget

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.gui.panel.cautions import cautions
from fundus_viewer.gui.panel.findings import Findings
from fundus_viewer.gui.panel.headline import Headline
from fundus_viewer.gui.panel.own_fields import OwnFields
from fundus_viewer.gui.panel.readings import Readings
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, holder, label, named, rule, tab_as_laid_out, vbox
from fundus_viewer.review.session import Session
from fundus_viewer.study.form import FormField
from fundus_viewer.study.revisions import MAX_NOTE
from fundus_viewer.study.rows import Row

WIDTH = 296


class Panel(QWidget):
    done_typing = Signal()

    def __init__(self, session: Session, request: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._fellow: Row | None = None
        self.headline, self.cautions = Headline(session), label(role="caution", wrap=True, may_be_cut=True)
        self.cautions.setAccessibleName("Needs attention")
        self.readings, self.findings, self.own_fields = Readings(session), Findings(request), OwnFields(session)
        self.note = named(QLineEdit(placeholderText="Note", maxLength=MAX_NOTE), "Note", tip="M")
        self.note.editingFinished.connect(self.save_typed)
        self.note.returnPressed.connect(self.done_typing)
        self.own_fields.done_typing.connect(self.done_typing)
        self.readings.details.toggled.connect(lambda: self.show_numbers(None))
        self.accept = button("Accept  (Enter)", partial(request, "accept by mouse"), "primary", in_window=True)
        self.ungradable = button("Ungradable…", partial(request, "ungradable"), in_window=True, tip="U")
        self._scroll = self._scrolled()
        layout = vbox(self.headline, self._scroll, self.note, hbox(self.accept, self.ungradable))
        layout.setStretchFactor(self._scroll, 1)
        layout.setContentsMargins(10, 2, 8, 8)
        self.setLayout(layout)
        self.setFixedWidth(WIDTH)
        self.own_fields.rebuilt.connect(lambda: tab_as_laid_out(self))
        tab_as_laid_out(self)
        session.leaving.connect(self.save_typed)
        session.changed.connect(self._show_note)
        self._show_note()

    def save_typed(self) -> None:
        if self.note.isModified():
            self.note.setModified(False)
            self._session.write_note(self.note.text())
        self.own_fields.save_typed()

    def ask_for(self, field: FormField) -> None:
        control = self.own_fields.controls[field]
        self._scroll.ensureWidgetVisible(control)
        control.setFocus()

    def refresh(self, fellow: Row | None, warnings: Sequence[str]) -> None:
        self._fellow, cautions_before = fellow, self.cautions.text()
        shown, editable = self._session.shown, self._session.editable
        row = shown.row if shown else self._session.row
        self.setEnabled(row is not None)
        self.headline.show_eye(row)
        self.show_numbers(None)
        self.cautions.setText(
            "\n".join(cautions(row, shown.final_row if shown else row, shown, warnings)) if row else ""
        )
        self.cautions.setVisible(bool(self.cautions.text()))
        if self.cautions.text() not in ("", cautions_before):
            self._scroll.verticalScrollBar().setValue(0)
        self.findings.show_eye(shown)
        self.own_fields.show_answers(shown.answers if shown else ())
        for control in (self.findings, self.own_fields, self.ungradable):
            control.setEnabled(editable is not None)
        self.accept.setEnabled(editable is not None and editable.can_be_accepted)

    def show_numbers(self, dragged: Marks | None) -> None:
        row, marks = self._session.row, None
        if shown := self._session.shown:
            row, marks = shown.row_while_dragging(dragged) if dragged else shown.row, dragged or shown.marks
        self.headline.show_numbers(row)
        self.readings.show_numbers(row, marks, self._fellow)

    def _show_note(self) -> None:
        if not self.note.isModified() and self.note.text() != self._session.note:
            self.note.setText(self._session.note)

    def _scrolled(self) -> QScrollArea:
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # The form keeps to the bottom, so that it does not move under the mouse when a caution comes or goes.
        readings, form = (rule(), self.readings, self.readings.details), (rule(), self.findings, self.own_fields)
        scroll.setWidget(holder(vbox(self.cautions, *readings, STRETCH, *form, spacing=3)))
        return scroll
