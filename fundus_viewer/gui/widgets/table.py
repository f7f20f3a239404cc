"""A read-only table of text with one selected row."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from fundus_viewer.gui.widgets.basics import plain_tip
from fundus_viewer.gui.widgets.compact import Details

Index = QModelIndex | QPersistentModelIndex
MAX_COLUMN_WIDTH = 300


class _Cells(QAbstractTableModel):
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        text = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:  # a narrow column cuts it
            return plain_tip(text)
        return text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if wanted else None


class Table(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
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

    def give_room_to_first_column(self) -> None:
        """Else the last one gets it."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.cells.modelReset.connect(lambda: header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch))

    def hide_behind(self, details: Details, *headings: str) -> None:
        """These columns show only while it is open."""

        def follow() -> None:
            for column, heading in enumerate(self.cells.header):
                self.setColumnHidden(column, heading in headings and not details.is_open)

        details.toggled.connect(follow)
        self.cells.modelReset.connect(follow)

    def fill(self, table: Sequence[Sequence[str]]) -> None:
        """The first row is the header."""
        selected = self.selected
        self.cells.beginResetModel()
        self.cells.header, self.cells.rows = table[0], table[1:]
        self.cells.endResetModel()
        for column in range(len(self.cells.header) - 1):  # the last takes the rest
            needed = max(self.sizeHintForColumn(column), self.horizontalHeader().sectionSizeHint(column))
            self.setColumnWidth(column, min(needed + 12, MAX_COLUMN_WIDTH))
        if selected is not None:
            self.selectRow(selected)
