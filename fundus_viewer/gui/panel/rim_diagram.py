"""A small disc with the four rims' widths around it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from fundus_viewer.anatomy.ellipses import Side
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.exchange import readout
from fundus_viewer.exchange.pictures import in_diagram
from fundus_viewer.gui.widgets import theme
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined

DISC_SIDE = 46
_CAPTION = 14  # its height
_RIM_COLOUR = "#3f7fa6"
_LABEL_PLACES: dict[Side, tuple[int, int]] = {"top": (0, -33), "right": (43, 0), "bottom": (0, 33), "left": (-43, 0)}


class RimDiagram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.labels: dict[Side, tuple[str, str]] = {}
        self._marks: Marks | None = None
        self.setFixedSize(122, 84 + _CAPTION)
        self.setAccessibleName("Rim widths")
        self.setToolTip("The superior, nasal, inferior and temporal rim's mean width, each over the disc's height.")

    def show_eye(self, row: Row | None, marks: Marks | None) -> None:
        self.labels = readout.rim_labels(row) if row else {}
        self._marks = in_diagram(marks, row.entry.summary.stretch, DISC_SIDE) if row and marks and self.labels else None
        self.setAccessibleDescription(", ".join(joined(" ", *label) for label in self.labels.values()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._marks is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, "Rim ÷ disc height"
            )
            painter.translate(self.width() / 2, (self.height() + _CAPTION) / 2)
            painter.setPen(Qt.PenStyle.NoPen)
            for kind, outline in self._marks.outlines():
                painter.setBrush(QColor(theme.SURFACE if kind.inside_disc else _RIM_COLOUR))
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in outline.points[::3].tolist()]))
            painter.setPen(QColor(theme.TEXT))
            for side, label in self.labels.items():
                x, y = _LABEL_PLACES[side]
                text = joined("\n" if x else " ", *label)
                painter.drawText(QRectF(x - 30, y - 20, 60, 40), Qt.AlignmentFlag.AlignCenter, text)
