"""Painting outlines and their aids. Everything here is in the widget's own coordinates."""

from itertools import pairwise

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.gui.widgets import theme

GHOST_COLOUR = QColor(255, 255, 255, 130)
FOVEA_COLOUR = QColor(255, 255, 255, 210)
RIVAL_COLOURS = [QColor(name) for name in ("#ffffff", "#101010", "#b8a1ff", "#00c48c")]


def polygon(points: Floats) -> QPolygonF:
    return arrayToQPolygonF(*points.T)


def pen(colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)


def smoothed(points: Floats) -> Floats:
    """The closed curve with a point added between each two, so that no corners show when zoomed in."""
    after = np.roll(points, -1, axis=0)
    between = (9 * (points + after) - np.roll(points, 1, axis=0) - np.roll(after, -1, axis=0)) / 16
    return np.stack([points, between], axis=1).reshape(-1, 2)


def draw_outline(
    painter: QPainter, points: Floats, colour: QColor, width: float, unsure: np.ndarray | None = None
) -> None:
    """Solid, but dashed at the points that are `unsure`."""
    curve = smoothed(points)
    dashed = np.repeat(np.zeros(len(points), bool) if unsure is None else unsure, 2)
    closed = np.vstack([curve, curve[:1]])
    changes_of_style = (np.flatnonzero(np.diff(dashed)) + 1).tolist()
    for start, stop in pairwise([0, *changes_of_style, len(curve)]):
        stroke = pen(colour, width)
        if dashed[start]:
            stroke.setDashPattern([3, 3])
        painter.setPen(stroke)
        painter.drawPolyline(polygon(closed[start : stop + 1]))


def draw_pull(painter: QPainter, points: Floats, pull: Floats, colour: QColor) -> None:
    """A band that is as wide as each place would follow the drag."""
    outwards = points - points.mean(axis=0)
    outwards /= np.maximum(np.linalg.norm(outwards, axis=1, keepdims=True), 1e-9)
    half_widths = np.interp(pull, (0.15, 1), (0, 6))
    band = outwards * half_widths[:, None]
    outer, inner = points + band, points - band
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour.red(), colour.green(), colour.blue(), 80))
    ring = np.vstack([outer, outer[0], inner[0], np.flipud(inner)])
    painter.drawPolygon(polygon(ring))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_dots(painter: QPainter, points: Floats, colour: QColor, radius: float = 3) -> None:
    painter.setPen(pen(QColor("black"), 1))
    painter.setBrush(colour)
    for x, y in points.tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_cross(painter: QPainter, centre: Floats, colour: QColor) -> None:
    """Open in the middle, so that it hides nothing of the place."""
    painter.setPen(pen(colour, 1.5))
    for direction in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        painter.drawLine(QPointF(*centre + 5 * direction), QPointF(*centre + 12 * direction))


def draw_caliper(painter: QPainter, poles: Floats, x: float, colour: QColor) -> None:
    """The vertical extent, carried out to the side from the highest and the lowest point."""
    top, bottom = poles
    painter.setPen(pen(colour, 1, Qt.PenStyle.DotLine))
    for end in (top, bottom):
        painter.drawLine(QPointF(*end), QPointF(x + 6, end[1]))
    painter.setPen(pen(colour, 2))
    painter.drawLine(QPointF(x, top[1]), QPointF(x, bottom[1]))


def draw_caption(painter: QPainter, area: QRect, text: str) -> None:
    flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
    options = int(flags) | int(Qt.TextFlag.TextWordWrap)
    bounds = painter.boundingRect(area.adjusted(24, 16, -24, -16), options, text)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(14, 15, 17, 215))
    painter.drawRoundedRect(QRectF(bounds.adjusted(-10, -6, 10, 6)), 5, 5)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(theme.TEXT))
    painter.drawText(area.adjusted(24, 16, -24, -16), options, text)
