"""The list with its sorting and filters. It costs the same for ten photos as for 100,000."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QTableView,
    QWidget,
)

from fundus_viewer.gui.photo_list.row_painter import ROW_HEIGHT, RowPainter
from fundus_viewer.gui.photo_list.thumbnails import Thumbnails
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import button, hbox, label, vbox
from fundus_viewer.gui.widgets.table import Index
from fundus_viewer.review.selection import FILTERS, ORDERS, Selection
from fundus_viewer.review.session import Session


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

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, listing = session, session.listing
        self.search = QLineEdit(placeholderText="Find a name or patient", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textEdited.connect(lambda text: self.select(text=text))
        self.search.returnPressed.connect(self.done_typing)
        self.filter = self._choice({name: name for name in FILTERS}, lambda name: self.select(filter=name))
        self.order = self._choice(
            {f"By {name if name == 'vCDR' else name.lower()}": name for name in ORDERS},
            lambda name: self.select(order=name),
        )
        self.range = button("", lambda: self.select(vcdr_range=None), "chip", focusable=False)
        self.progress = label(role="muted")
        self.view = QTableView()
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
        self.setLayout(vbox(self.search, hbox(self.filter, self.order), self.range, self.view, self.progress, margin=8))
        self.setFixedWidth(262)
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

    def _choice(self, options: dict[str, str], on_choice: Callable[[str], None]) -> QComboBox:
        box = QComboBox(maxVisibleItems=20)
        box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for text, value in options.items():
            box.addItem(text, value)
        box.activated.connect(lambda index: on_choice(box.itemData(index)))
        return box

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
