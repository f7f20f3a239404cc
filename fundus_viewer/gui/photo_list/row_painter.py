"""One row of the list, painted straight from the listing."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.photo_list.thumbnails import SIDE, Thumbnails
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.table import Index
from fundus_viewer.review.session import Session

ROW_HEIGHT = 48
ROOM_FOR_THUMBNAILS = 180
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowPainter(QStyledItemDelegate):
    def __init__(self, parent: QWidget, session: Session, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self._session, self._thumbnails = session, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, area = self._session.listing, option.rect
        row = listing.rows[listing.order[index.row()]]
        painter.fillRect(area, QColor(theme.CURRENT if row.id == self._session.current else theme.SURFACE))
        indent = SIDE + 12 if area.width() >= ROOM_FOR_THUMBNAILS else 6
        if indent > SIDE and (image := self._thumbnails.of(row.entry)):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(area.left() + 4, area.top() + 3, SIDE, SIDE), image)
        upper = QRect(area.left() + indent, area.top() + 4, area.width() - indent - 8, 20)
        lower = upper.translated(0, 20)

        name = f"{row.file} (2nd eye)" if row.entry.is_second_eye else row.file
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(upper, _LEFT, option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideMiddle, upper.width()))

        status = "doubtful" if row.doubtful else row.status
        style = theme.STATUS_STYLES[status]
        text = f"{style.sign} {'missing' if row.entry.missing else status}"
        painter.setPen(QColor(style.colour))
        signs = {
            "+ draft": row.ruling.drafting,
            "≠": row.ruling.questions and row.measurements,
            "refer": "refer" in row.grading.findings,
            "⚑": row.grading.flagged,
        }
        marked = " ".join(sign for sign, applies in signs.items() if applies)
        vcdr = "" if row.vcdr is None else readout.vcdr_with_flag(row)
        room = lower.width() - option.fontMetrics.horizontalAdvance(f"{vcdr}  {marked} ")
        painter.drawText(
            lower, _LEFT, f"{option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, room)} {marked}"
        )

        if row.vcdr is not None:
            painter.setPen(QColor(theme.CAUTION if row.vcdr_flagged else theme.TEXT))
            painter.drawText(lower, _RIGHT, vcdr)
