"""Painting what a grader has placed, and the axes that show a tilt. Points come in the photo's pixels."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from fundus_viewer.anatomy.ellipses import Ellipse
from fundus_viewer.anatomy.lesions import Lesion, edges_of
from fundus_viewer.anatomy.outline import Floats, Outline, ellipse_shape
from fundus_viewer.exchange.pictures import LESION_COLOUR
from fundus_viewer.gui.photo import overlays
from fundus_viewer.study.revisions import Grading

ToScreen = Callable[[Floats], Floats]
SPOT_RADIUS = 13
_COLOUR, _FILL = QColor(*LESION_COLOUR), QColor(*LESION_COLOUR, 28)
_edges_of = lru_cache(32)(edges_of)


def draw_lesions(painter: QPainter, to_screen: ToScreen, lesions: Sequence[Lesion], disc: Outline | None) -> None:
    for lesion in lesions:
        if lesion.is_spot:
            _draw_spot(painter, QPointF(*to_screen(np.array(lesion.place))), lesion.letter)
            continue
        area = QPainterPath()
        for edge in _edges_of(lesion, disc):
            area.addPolygon(overlays.polygon(to_screen(edge)))
        painter.fillPath(area, _FILL)
        for pen in overlays.haloed(overlays.pen(_COLOUR, 1.4, Qt.PenStyle.DotLine)):
            painter.strokePath(area, pen)


def draw_rivals(painter: QPainter, to_screen: ToScreen, rival: Grading, line: QPen) -> None:
    """In that grader's own line, so that an adjudicator sees whose they are."""
    for lesion in rival.lesions:
        if lesion.is_spot:
            x, y = to_screen(np.array(lesion.place))
            edges = [Outline.ellipse((x, y), SPOT_RADIUS, SPOT_RADIUS).points]
        else:
            edges = list(map(to_screen, _edges_of(lesion, rival.marks.disc if rival.marks else None)))
        for edge in edges:
            overlays.draw_line(painter, edge, line, closed=True)


def draw_axes(painter: QPainter, to_screen: ToScreen, disc: Outline, stretch: float) -> None:
    unstretched = disc.points / (stretch, 1)
    short, long = (to_screen(axis * (stretch, 1)) for axis in Ellipse.fitted(unstretched).axes)
    for pen in overlays.haloed(overlays.pen(_COLOUR, 1.2)):
        painter.setPen(pen)
        painter.drawLines([QLineF(*axis.ravel()) for axis in (short, long)])
    ovality, _ = ellipse_shape(unstretched)
    _, bottom = to_screen(disc.poles)
    overlays.draw_tag(painter, QPointF(bottom[0], bottom[1] + 26), f"Ovality {ovality:.2f}: short axis ÷ long")


def _draw_spot(painter: QPainter, place: QPointF, letter: str) -> None:
    """A ring, which hides nothing of it."""
    for pen in overlays.haloed(overlays.pen(_COLOUR, 1.8)):
        painter.setPen(pen)
        painter.drawEllipse(place, SPOT_RADIUS, SPOT_RADIUS)
    overlays.draw_tag(painter, place + QPointF(SPOT_RADIUS + 9, -SPOT_RADIUS - 5), letter)
