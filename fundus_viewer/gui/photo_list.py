"""The left-hand list, with its sorting and filters. It costs the same for ten photos as for 100,000."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from fundus_viewer.anatomy.outline import Box
from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import readout
from fundus_viewer.gui import theme
from fundus_viewer.gui.widgets import Index, button, column, label, row, to_image
from fundus_viewer.gui.workers import Background
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.review.listing import FILTERS, ORDERS, Selection
from fundus_viewer.review.session import Session
from fundus_viewer.study.records import Entry

ROW_HEIGHT, THUMBNAIL = 48, 42
KEPT_THUMBNAILS = 500


class Thumbnails:
    """Made when first seen, the most recently wanted first, so that fast scrolling leaves no queue."""

    def __init__(self, view: QWidget, session: Session) -> None:
        self._view, self._study = view, session.study
        self.worker = Background(view)
        self._made: OrderedDict[tuple[str, int], QImage | None] = OrderedDict()
        self._wanted: OrderedDict[tuple[str, int], Entry] = OrderedDict()
        self._busy = False

    def of(self, entry: Entry) -> QImage | None:
        key = entry.path, entry.mtime_ns
        if key not in self._made and not entry.missing:
            self._wanted[key] = entry
            while len(self._wanted) > 40:
                self._wanted.popitem(last=False)
            self._make_next()
        return self._made.get(key)

    def _make_next(self) -> None:
        if self._wanted and not self._busy:
            self._busy = True
            key, entry = self._wanted.popitem(last=False)
            self._made[key] = None
            self.worker.run(partial(self._make, entry), partial(self._take, key))

    def _make(self, entry: Entry) -> QImage | None:
        try:
            photo = replace(read_photo(self._study.photo_path(entry), min_side=2 * THUMBNAIL), at_full_size=None)
        except FundusError:
            return None
        side = min(photo.width, photo.height) if photo.width < 1.6 * photo.height else photo.width
        return to_image(photo.cut(Box.around(photo.box.centre, side, side), 2 * THUMBNAIL, 2 * THUMBNAIL))

    def _take(self, key: tuple[str, int], image: QImage | None) -> None:
        self._made[key], self._busy = image, False
        if len(self._made) > KEPT_THUMBNAILS:
            self._made.popitem(last=False)
        self._view.update()
        self._make_next()


class _Rows(QAbstractTableModel):
    count = 0

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return 1

    def data(self, index: Index, role: int = 0) -> None:
        """The delegate paints straight from the listing."""


class _RowPainter(QStyledItemDelegate):
    def __init__(self, parent: QWidget, session: Session, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self._session, self._thumbnails = session, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, area = self._session.listing, option.rect
        shown = listing.rows[listing.order[index.row()]]
        painter.fillRect(area, QColor("#21384a" if shown.id == self._session.current else theme.SURFACE))
        if image := self._thumbnails.of(shown.entry):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(area.left() + 4, area.top() + 3, THUMBNAIL, THUMBNAIL), image)
        upper = QRect(area.left() + THUMBNAIL + 12, area.top() + 4, area.width() - THUMBNAIL - 20, 20)
        lower = upper.translated(0, 20)
        left, right = (
            side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        )
        painter.setPen(QColor(theme.TEXT))
        name = shown.file + (" (2nd eye)" if shown.entry.part else "")
        painter.drawText(upper, left, option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideMiddle, upper.width()))
        status = "doubtful" if shown.doubtful else shown.status
        sign, colour = theme.STATUS_STYLE[status]
        painter.setPen(QColor(colour))
        painter.drawText(
            lower, left, f"{sign} {'missing' if shown.entry.missing else status}{'  ⚑' * shown.grading.flagged}"
        )
        if shown.vcdr is not None:
            flagged = shown.vcdr_flagged(self._session.settings)
            painter.setPen(QColor(theme.CAUTION if flagged else theme.TEXT))
            painter.drawText(lower, right, ("▲ " if flagged else "") + readout.vcdr_text(shown, self._session.settings))


class PhotoList(QWidget):
    done_typing = Signal()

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
        self.thumbnails = Thumbnails(self.view.viewport(), session)
        self.view.setItemDelegate(_RowPainter(self.view, session, self.thumbnails))
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setShowGrid(False)
        self.view.setStyleSheet(f"QTableView {{ background: {theme.SURFACE}; }}")
        self.view.horizontalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.view.pressed.connect(self._go_to_row)
        self.setLayout(
            column(self.search, row(self.filter, self.order), self.range, self.view, self.progress, margin=8)
        )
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
        self.range.setText("vCDR {:.2f} to {:.2f}   ✕".format(*selection.vcdr_range or (0, 1)))
        self._followed = None
        self._follow()

    def _follow(self) -> None:
        position = self._session.listing.positions.get(self._session.current or "")
        if position is not None and self._followed != self._session.current:
            self._followed = self._session.current
            for nearby in (min(position + 2, self._rows.count - 1), position):
                self.view.scrollTo(self._rows.index(nearby, 0))
        self._repaint()

    def _repaint(self) -> None:
        listing = self._session.listing
        shown = f" · {len(listing.order):,} shown" if len(listing.order) != len(listing.rows) else ""
        self.progress.setText(f"{listing.reviewed:,} of {len(listing.rows):,} reviewed{shown}")
        self.view.viewport().update()
