"""Painting outlines and their aids. Everything here is in the widget's own coordinates."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, qGray

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.gui.widgets import theme

GHOST_COLOUR = QColor(255, 255, 255, 130)
FOVEA_COLOUR = QColor(255, 255, 255, 210)
HALO_COLOUR = QColor(0, 0, 0, 120)
_TAG_COLOUR = QColor(14, 15, 17, 215)


class LineStyle(NamedTuple):
    colour: QColor
    dashes: tuple[float, ...] = ()


# All are light and get a dark halo, so they show on any fundus. The dashes tell them apart without colour.
RIVAL_STYLES = [
    LineStyle(QColor("#ffffff")),
    LineStyle(QColor("#ffe600"), (5, 2.5)),
    LineStyle(QColor("#e59bff"), (1.2, 1.4)),
    LineStyle(QColor("#35f08a"), (6, 1.5, 1.2, 1.5)),
]


def polygon(points: Floats) -> QPolygonF:
    return arrayToQPolygonF(*points.T)


def pen(colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)


def haloed(line: QPen) -> list[QPen]:
    """To draw with one after the other. A dark line needs no halo on a fundus."""
    if qGray(line.color().rgb()) < 128:
        return [line]
    halo = pen(HALO_COLOUR, line.widthF() + 1.8)
    if dashes := line.dashPattern():  # they are given in widths of the line
        halo.setDashPattern([dash * line.widthF() / halo.widthF() for dash in dashes])
    return [halo, line]


def rival_pen(style: LineStyle) -> QPen:
    line = pen(style.colour, 2)
    if style.dashes:
        line.setDashPattern(style.dashes)
    return line


def draw_line(painter: QPainter, points: Floats, line: QPen, closed: bool = False) -> None:
    corners = polygon(np.vstack([points, points[:1]]) if closed else points)
    for each in haloed(line):
        painter.setPen(each)
        painter.drawPolyline(corners)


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
        draw_line(painter, closed[start : stop + 1], stroke)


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
    for direction in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        draw_line(painter, centre + np.outer((5.0, 12.0), direction), pen(colour, 1.5))


def draw_handles(painter: QPainter, points: Floats, colour: QColor, side: float) -> None:
    painter.setPen(pen(QColor("white"), 1))
    painter.setBrush(colour)
    painter.drawRects([QRectF(x - side / 2, y - side / 2, side, side) for x, y in points.tolist()])
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_tag(painter: QPainter, centre: QPointF, text: str, colour: QColor = _TAG_COLOUR, padding: int = 2) -> None:
    """A few words on a backing, kept within the view."""
    bounds = QRectF(painter.boundingRect(QRect(), Qt.AlignmentFlag.AlignCenter, text))
    bounds.adjust(-padding - 3, -padding, padding + 3, padding)
    bounds.moveCenter(centre)
    if (view := QRectF(painter.window())).contains(centre):
        bounds.moveLeft(min(max(bounds.left(), 0), view.width() - bounds.width()))
        bounds.moveTop(min(max(bounds.top(), 0), view.height() - bounds.height()))
    _draw_backing(painter, bounds, colour)
    painter.drawText(bounds, Qt.AlignmentFlag.AlignCenter, text)


def draw_hint(painter: QPainter, place: Floats, text: str) -> None:
    """From the top of the view, a line leads to the place."""
    start = np.array([0.68 * painter.window().width(), 34])  # clear of the inset
    draw_line(painter, np.array([start, place]), pen(QColor("white"), 1.2))
    draw_dots(painter, place[None], QColor("white"), radius=4)
    draw_tag(painter, QPointF(*start), text, QColor(theme.CHOSEN), padding=8)


def _draw_backing(painter: QPainter, bounds: QRectF, colour: QColor) -> None:
    """It leaves the pen ready for the text."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(bounds, 5, 5)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(theme.TEXT))


def draw_caliper(painter: QPainter, poles: Floats, x: float, colour: QColor) -> None:
    """The vertical extent, carried out to the side from the highest and the lowest point."""
    top, bottom = poles
    painter.setPen(pen(colour, 1, Qt.PenStyle.DotLine))
    for end in (top, bottom):
        painter.drawLine(QPointF(*end), QPointF(x + 6, end[1]))
    painter.setPen(pen(colour, 2))
    painter.drawLine(QPointF(x, top[1]), QPointF(x, bottom[1]))


def draw_caption(painter: QPainter, area: QRect, text: str, in_middle: bool) -> None:
    flags = Qt.AlignmentFlag.AlignHCenter | (
        Qt.AlignmentFlag.AlignVCenter if in_middle else Qt.AlignmentFlag.AlignBottom
    )
    options = int(flags) | int(Qt.TextFlag.TextWordWrap)
    bounds = painter.boundingRect(area.adjusted(24, 16, -24, -16), options, text)
    _draw_backing(painter, QRectF(bounds.adjusted(-10, -6, 10, 6)), _TAG_COLOUR)
    painter.drawText(area.adjusted(24, 16, -24, -16), options, text)
