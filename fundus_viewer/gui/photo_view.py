"""A photo with its overlays, which can be zoomed and panned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from fundus_viewer.anatomy.analysis import PARTS, Analysis, Outlines, Part
from fundus_viewer.anatomy.outline import Box, Floats, Point
from fundus_viewer.exchange.pictures import disc_box
from fundus_viewer.gui import overlays, theme
from fundus_viewer.gui.looks import Looks, heat_colours
from fundus_viewer.gui.widgets import to_image
from fundus_viewer.review.gestures import unsure_rays
from fundus_viewer.review.sheets import Pyramid

INSET_SIDE = 132
DISC_VIEW = 1.9  # diameters


@dataclass(frozen=True)
class Scene:
    key: str = ""  # which eye this is; the view keeps its zoom while that stays the same
    pyramid: Pyramid | None = None
    outlines: Outlines | None = None
    analysis: Analysis | None = None
    rivals: Sequence[Outlines | None] = ()
    focus: Outlines | None = None  # where to zoom, even if no outlines are shown
    caption: str = ""
    reviewed: bool = False


class PhotoView(QWidget):
    """Only what is visible is resampled, and only when the view changes, so a drag costs just its outlines."""

    def __init__(self, looks: Looks) -> None:
        super().__init__()
        self.looks, self.scene = looks, Scene()
        self.whole_field = False
        self.active_part: Part | None = None
        self._centre, self.zoom = np.zeros(2), 1.0  # zoom: screen pixels per photo pixel
        self._moved_by_hand = False
        self._pan_from: QPointF | None = None
        self._backdrop: tuple[object, QImage] = None, QImage()
        self._inset: tuple[object, QImage] = None, QImage()
        self.setMinimumSize(240, 240)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def set_scene(self, scene: Scene) -> None:
        before, self.scene = self.scene, scene
        another = (scene.key, scene.pyramid is None) != (before.key, before.pyramid is None)
        place = scene.focus.disc.centre if scene.focus else None
        elsewhere = place and not (before.focus and before.focus.disc.box.contains(place))
        if another or (place and elsewhere and not (self._moved_by_hand and self.visible_box().contains(place))):
            self.fit()
        self.update()

    def fit(self) -> None:
        """Show the disc, or the whole field."""
        if self.scene.pyramid:
            focus = None if self.whole_field else self.scene.focus
            box = disc_box(focus.disc, DISC_VIEW) if focus else self.scene.pyramid.photo.box
            self._centre, self.zoom = np.array(box.centre), min(self.width() / box.width, self.height() / box.height)
        self._moved_by_hand = False
        self.update()

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        if self.scene.pyramid is None:
            return
        around = QPointF(self.rect().center()) if around is None else around
        photo, fixed = self.scene.pyramid.photo, np.array(self.to_photo(around))
        fitting = min(self.width() / photo.width, self.height() / photo.height)
        self.zoom = float(np.clip(self.zoom * factor, min(0.5 * fitting, self.zoom), max(60 * fitting, self.zoom)))
        self._pan(fixed - self.to_photo(around))

    def visible_box(self) -> Box:
        x, y = self._centre.tolist()
        return Box.around((x, y), self.width() / self.zoom, self.height() / self.zoom)

    def to_photo(self, position: QPointF) -> Point:
        box = self.visible_box()
        return box.left + position.x() / self.zoom, box.top + position.y() / self.zoom

    def to_screen(self, points: Floats) -> Floats:
        return (points - self.visible_box()[:2]) * self.zoom

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._moved_by_hand:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pan_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is not None:
            self._pan(np.subtract(self.to_photo(self._pan_from), self.to_photo(event.position())))
            self._pan_from = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pan_from = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if pyramid := self.scene.pyramid:
                painter.drawImage(0, 0, self._backdrop_of(pyramid))
            else:
                painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if self.looks.hidden:
                return
            if pyramid:
                self.paint_overlays(painter)
                self._paint_inset(painter, pyramid)
            if caption := self.caption():
                overlays.draw_caption(painter, self.rect(), caption)

    def caption(self) -> str:
        return self.scene.caption

    def shown_outlines(self) -> Outlines | None:
        return self.scene.outlines

    def paint_overlays(self, painter: QPainter) -> None:
        analysis, outlines = self.scene.analysis, self.shown_outlines()
        if self.looks.heatmap and analysis and analysis.heatmap:
            painter.setOpacity(self.looks.heatmap_opacity)
            painter.drawImage(self._screen_rect(analysis.heatmap.box), to_image(heat_colours(analysis.heatmap)))
            painter.setOpacity(1)
        ghosts = list(zip(self.scene.rivals, overlays.RIVAL_COLOURS, strict=False))
        if self.looks.ghost and analysis:
            ghosts.append((analysis.outlines, QColor(255, 255, 255, 130)))
        for ghost, colour in ghosts:
            for outline in (ghost.disc, ghost.cup) if ghost else ():
                if outline:
                    overlays.draw_outline(painter, self.to_screen(outline.points), colour, 1.5)
        for number, part in enumerate(PARTS):
            if outlines and (outline := outlines.part(part)):
                points, colour = self.to_screen(outline.points), overlays.PART_COLOURS[part]
                unsure = None if self.scene.reviewed else unsure_rays(analysis, outlines, part)
                overlays.draw_outline(painter, points, colour, 2.4 if part == self.active_part else 1.6, unsure)
                overlays.draw_dots(painter, points[list(outline.pins)], colour)
                if self.looks.calipers:
                    overlays.draw_caliper(
                        painter, points, self._screen_rect(outlines.disc.box).right() + 44 - 20 * number, colour
                    )

    def _pan(self, by: Floats) -> None:
        if self.scene.pyramid:
            self._centre = np.clip(self._centre + by, 0, self.scene.pyramid.photo.box[2:])
            self._moved_by_hand = True
            self.update()

    def _screen_rect(self, box: Box) -> QRectF:
        left, top = self.to_screen(np.array(box[:2])).tolist()
        return QRectF(left, top, box.width * self.zoom, box.height * self.zoom)

    def _backdrop_of(self, pyramid: Pyramid) -> QImage:
        ratio, looks = self.devicePixelRatioF(), self.looks
        key = pyramid, self.visible_box(), self.size(), ratio, looks.red_free, looks.contrast, looks.brightness
        if key != self._backdrop[0]:
            pixels = pyramid.cut(self.visible_box(), round(self.width() * ratio), round(self.height() * ratio))
            self._backdrop = key, to_image(looks.filtered(pixels))
            self._backdrop[1].setDevicePixelRatio(ratio)
        return self._backdrop[1]

    def _paint_inset(self, painter: QPainter, pyramid: Pyramid) -> None:
        photo, seen = pyramid.photo, self.visible_box()
        if not self.looks.inset or (seen.width > 0.8 * photo.width and seen.height > 0.8 * photo.height):
            return
        scale, ratio = min(INSET_SIDE, self.width() / 4) / max(photo.width, photo.height), self.devicePixelRatioF()
        frame = QRectF(10, 10, photo.width * scale, photo.height * scale)
        if self._inset[0] != (pyramid, frame):
            size = (max(round(side * ratio), 1) for side in (frame.width(), frame.height()))
            self._inset = (pyramid, frame), to_image(pyramid.cut(photo.box, *size))
        painter.drawImage(frame, self._inset[1])
        painter.setPen(overlays.pen(QColor(255, 255, 255, 170), 1))
        painter.drawRect(QRectF(*seen.scaled(scale)).translated(frame.topLeft()).intersected(frame))
