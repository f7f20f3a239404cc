"""The list with its sorting and filters. It costs the same for ten photos as for 100,000."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPoint, Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLineEdit,
    QTableView,
    QWidget,
)

from fundus_viewer.gui.photo_list.row_painter import ROW_HEIGHT, RowPainter
from fundus_viewer.gui.photo_list.thumbnails import Thumbnails
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import button, hbox, label, named, vbox
from fundus_viewer.gui.widgets.compact import DropDown
from fundus_viewer.gui.widgets.table import Index
from fundus_viewer.review.filters import filter_groups
from fundus_viewer.review.selection import Selection, orders
from fundus_viewer.review.session import Session
from fundus_viewer.study.form import Form

WIDTH, NARROW_WIDTH, WIDE_WINDOW = 222, 160, 1200


class _Rows(QAbstractTableModel):
    count = 0

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return 1

    def data(self, index: Index, role: int = 0) -> None:
        """The delegate paints straight from the listing."""


class PhotoList(QWidget):
    done_typing = Signal()
    row_clicked = Signal()
    menu_requested = Signal(QPoint)  # on the screen

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, listing = session, session.listing
        self.search = named(QLineEdit(placeholderText="Find", clearButtonEnabled=True), "Find")
        self.search.setToolTip("A file's name, a patient, or words in a note or an answer (Ctrl+F)")
        self.search.textEdited.connect(lambda text: self.select(text=text))
        self.search.returnPressed.connect(self.done_typing)
        self.filter = self._choice("Show only", lambda name: self.select(filter=name))
        self.order = self._choice("Sort", lambda name: self.select(order=name))
        self._form: Form | None = None  # that the choices were made for
        self.range = button("", lambda: self.select(vcdr_range=None), "chip", in_window=True)
        self.progress = label(role="muted", wrap=True)
        self.view = named(QTableView(), "Photos")
        self._rows = _Rows(self.view)
        self.view.setModel(self._rows)
        self.thumbnails = Thumbnails(self.view.viewport(), session.study_of)
        self.view.setItemDelegate(RowPainter(self.view, session, self.thumbnails))
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setShowGrid(False)
        self.view.setStyleSheet(f"QTableView {{ background: {theme.SURFACE}; }}")
        self.view.horizontalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.view.pressed.connect(self._go_to_row)
        self._choices = hbox(self.filter, self.order)
        self.setLayout(vbox(self.search, self._choices, self.range, self.view, self.progress, margin=8))
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._request_menu)
        listing.reordered.connect(self._reorder)
        listing.rows_changed.connect(self._repaint)
        session.moved.connect(self._follow)
        self._followed: str | None = None
        self._reorder()

    def select(self, **changes: Any) -> None:
        self.show_selection(replace(self._session.listing.selection, **changes))

    def show_selection(self, selection: Selection) -> None:
        listing = self._session.listing
        from_top = selection.order != listing.selection.order
        listing.select(selection)
        if listing.order and (from_top or self._session.current not in listing.positions):
            self._session.go_to(listing.order[0])

    def fit_to_window(self, width: int) -> None:
        is_wide = width >= WIDE_WINDOW
        self.setFixedWidth(WIDTH if is_wide else NARROW_WIDTH)
        self._choices.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)

    def _choice(self, name: str, on_choice: Callable[[str], None]) -> QComboBox:
        box = DropDown(name)
        box.setToolTip(name)
        box.activated.connect(lambda index: on_choice(box.itemData(index)))
        box.activated.connect(self.done_typing)
        return box

    def _offer_choices(self, form: Form) -> None:
        self._form = form
        self.filter.clear()
        for group in filter_groups(form):
            if self.filter.count():
                self.filter.insertSeparator(self.filter.count())
            for name in group:
                self.filter.addItem(name, name)
        self.order.clear()
        for name in orders(form):
            self.order.addItem(f"By {name[0].lower()}{name[1:]}", name)

    def _request_menu(self, position: QPoint) -> None:
        if self.view.indexAt(position).isValid():
            self.menu_requested.emit(self.view.viewport().mapToGlobal(position))

    def _go_to_row(self, index: Index) -> None:
        self.done_typing.emit()
        self._session.go_to(self._session.listing.order[index.row()])
        self.row_clicked.emit()

    def _reorder(self) -> None:
        listing, scrolled = self._session.listing, self.view.verticalScrollBar().value()
        self._rows.beginResetModel()
        self._rows.count = len(listing.order)
        self._rows.endResetModel()
        self.view.verticalScrollBar().setValue(scrolled)
        if listing.form != self._form:
            self._offer_choices(listing.form)
        selection = listing.selection
        self.filter.setCurrentIndex(self.filter.findData(selection.filter))
        self.order.setCurrentIndex(self.order.findData(selection.order))
        if self.search.text() != selection.text:
            self.search.setText(selection.text)
        self.range.setVisible(selection.vcdr_range is not None)
        if selection.vcdr_range:
            low, high = selection.vcdr_range
            self.range.setText(f"vCDR {low:.2f} to {high:.2f}   ✕")
        self._followed = None
        self._follow()

    def _follow(self) -> None:
        position = self._session.listing.positions.get(self._session.current or "")
        if position is not None and self._followed != self._session.current:
            self._followed = self._session.current
            a_little_ahead = min(position + 2, self._rows.count - 1)
            self.view.scrollTo(self._rows.index(a_little_ahead, 0))
            self.view.scrollTo(self._rows.index(position, 0))
        self._repaint()

    def _repaint(self) -> None:
        listing = self._session.listing
        shown = f" · {len(listing.order):,} shown" if len(listing.order) != len(listing.rows) else ""
        reviewable = listing.reviewed + listing.awaiting
        others = (
            f"\n{len(listing.rows) - reviewable:,} more gone or unreadable" if len(listing.rows) > reviewable else ""
        )
        self.progress.setText(f"{listing.reviewed:,} of {reviewable:,} reviewed{shown}{others}")
        self.view.viewport().update()
