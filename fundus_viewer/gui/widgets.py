"""Small building blocks. Users' text only ever goes through these, which show it as plain text."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from fundus_viewer.anatomy.outline import Pixels

Index = QModelIndex | QPersistentModelIndex
STRETCH = None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def button(text: str, on_click: Callable[[], object], role: str = "", focusable: bool = True) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setDefault(role == "primary" and focusable)
    widget.clicked.connect(lambda: on_click())
    if not focusable:  # the keys stay with the photo
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def _filled(layout: QBoxLayout, items: Sequence[QWidget | QLayout | None], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin)


def column(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def to_image(pixels: Pixels) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    layout = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout).copy()


def tell(parent: QWidget | None, title: str, text: str, details: str = "", warning: bool = False) -> QMessageBox:
    box = QMessageBox(
        QMessageBox.Icon.Warning if warning else QMessageBox.Icon.NoIcon,
        title,
        text,
        QMessageBox.StandardButton.Ok,
        parent,
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int, height: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(width, height)

    def lay_out(self, *items: QWidget | QLayout | None) -> None:
        self.setLayout(column(*items, margin=14))


class _Cells(QAbstractTableModel):
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self.rows[index.row()][index.column()] if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if wanted else None


class Table(QTableView):
    """Read-only text with one selected row."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = _Cells(self)
        self.setModel(self.cells)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(50)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    @property
    def selected(self) -> int | None:
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def fill(self, table: Sequence[Sequence[str]]) -> None:
        """The first row is the header."""
        selected = self.selected
        self.cells.beginResetModel()
        self.cells.header, self.cells.rows = table[0], table[1:]
        self.cells.endResetModel()
        for index in range(len(table[0]) - 1):
            self.setColumnWidth(
                index, min(max(self.sizeHintForColumn(index), self.horizontalHeader().sectionSizeHint(index)) + 12, 300)
            )
        if selected is not None:
            self.selectRow(selected)
