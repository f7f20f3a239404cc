"""A photo with its overlays, which can be zoomed and panned."""

import numpy as np
from cachetools import LRUCache, cachedmethod
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Floats, Point
from fundus_viewer.exchange.pictures import disc_box
from fundus_viewer.gui.photo import lesion_painting, overlays
from fundus_viewer.gui.photo.display import DisplayOptions, Filters, heat_picture
from fundus_viewer.gui.photo.scene import Scene
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import to_image
from fundus_viewer.review.leeway import unsure_points
from fundus_viewer.review.pyramid import Pyramid

INSET_SIDE = 132
DISC_VIEW = 1.9  # diameters


def wheel_factor(event: QWheelEvent) -> float:
    return 1.0015 ** event.angleDelta().y()


class PhotoView(QWidget):
    """Only what is visible is resampled, and only when the view changes, so a drag costs just its outlines."""

    looked_elsewhere = Signal()  # it was zoomed, panned or fitted

    def __init__(self, display: DisplayOptions, name: str = "Photo") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.display, self.scene = display, Scene()
        self._centre, self.zoom = np.zeros(2), 1.0  # zoom: screen pixels per photo pixel
        self.has_inset = True
        self._moved_by_hand = False
        self._pan_from: QPointF | None = None
        self._images: LRUCache[object, QImage] = LRUCache(2)  # the visible part and the inset
        self.setMinimumSize(150, 150)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def set_scene(self, scene: Scene) -> None:
        before, self.scene = self.scene, scene
        is_another_photo = scene.key != before.key or (scene.pyramid is None) != (before.pyramid is None)
        if is_another_photo or self._disc_is_elsewhere(before):
            self.fit()
        self.update()

    def fit(self) -> None:
        """Show the disc, or the whole field."""
        if self.scene.focus and not self.display.whole_field:
            self._show_box(disc_box(self.scene.focus.disc, DISC_VIEW))
        else:
            self.fit_whole_field()

    def fit_whole_field(self) -> None:
        if self.scene.pyramid:
            self._show_box(self.scene.pyramid.photo.box)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        if self.scene.pyramid is None:
            return
        around = QPointF(self.rect().center()) if around is None else around
        under_pointer = np.array(self.to_photo(around))
        fitting = self._zoom_to_fit(self.scene.pyramid.photo.box)
        least, most = min(0.5 * fitting, self.zoom), max(60 * fitting, self.zoom)
        self.zoom = min(max(self.zoom * factor, least), most)
        self._pan(under_pointer - self.to_photo(around))

    def follow(self, other: "PhotoView", shift: Point) -> None:
        """Show what the other does, at its zoom, but that far off."""
        self._centre, self.zoom, self._moved_by_hand = other._centre + shift, other.zoom, other._moved_by_hand
        self.update()

    def visible_box(self) -> Box:
        x, y = self._centre.tolist()
        return Box.around((x, y), self.width() / self.zoom, self.height() / self.zoom)

    def to_photo(self, position: QPointF) -> Point:
        box = self.visible_box()
        return box.left + position.x() / self.zoom, box.top + position.y() / self.zoom

    def to_screen(self, points: Floats) -> Floats:
        return (points - self.visible_box().corner) * self.zoom

    # What an editing view overrides.

    def caption(self) -> str:
        return self.scene.caption

    def shown_marks(self) -> Marks | None:
        return self.scene.marks

    def active_mark(self) -> str:
        return ""

    def paint_overlays(self, painter: QPainter) -> None:
        if self.display.heatmap and self.scene.evidence and (heatmap := self.scene.evidence.heatmap):
            painter.setOpacity(self.display.heatmap_opacity)
            painter.drawImage(self._screen_rect(heatmap.box), to_image(heat_picture(heatmap)))
            painter.setOpacity(1)
        for rival, style in zip(self.scene.rivals, overlays.RIVAL_STYLES, strict=False):
            self._paint_ghost(painter, rival.marks, overlays.rival_pen(style))
            lesion_painting.draw_rivals(painter, self.to_screen, rival, overlays.rival_pen(style))
            if isinstance(rival.fovea, tuple):
                overlays.draw_cross(painter, self.to_screen(np.array(rival.fovea)), style.colour)
        if self.display.ghost:
            self._paint_ghost(painter, self.scene.plain, overlays.pen(overlays.GHOST_COLOUR, 1.5))
        if self.scene.fovea:
            fovea = self.to_screen(np.array(self.scene.fovea))
            overlays.draw_cross(painter, fovea, overlays.FOVEA_COLOUR)
            overlays.draw_tag(painter, QPointF(*fovea) + QPointF(0, 28), "Fovea")
        marks = self.shown_marks()
        lesion_painting.draw_lesions(painter, self.to_screen, self.scene.lesions, marks.disc if marks else None)
        if marks:
            self._paint_marks(painter, marks)
            if self.display.axes:
                lesion_painting.draw_axes(painter, self.to_screen, marks.disc, self.scene.stretch)

    # Qt's events.

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._moved_by_hand:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(wheel_factor(event), event.position())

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
                self._paint_photo(painter, pyramid, self.visible_box(), QRectF(self.rect()), self.display.filters)
            else:
                painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if self.display.overlays_hidden:
                return
            if pyramid:
                self.paint_overlays(painter)
                self._paint_inset(painter, pyramid)
            if caption := self.caption():
                overlays.draw_caption(painter, self.rect(), caption, in_middle=pyramid is None)

    def _disc_is_elsewhere(self, before: Scene) -> bool:
        """Than in the scene before, and not where the grader has gone to look."""
        if self.scene.focus is None:
            return False
        centre = self.scene.focus.disc.centre
        if before.focus and before.focus.disc.box.contains(centre):
            return False
        return not (self._moved_by_hand and self.visible_box().contains(centre))

    def _zoom_to_fit(self, box: Box) -> float:
        return min(self.width() / box.width, self.height() / box.height)

    def _show_box(self, box: Box) -> None:
        self._centre, self.zoom, self._moved_by_hand = np.array(box.centre), self._zoom_to_fit(box), False
        self.looked_elsewhere.emit()
        self.update()

    def _pan(self, by: Floats) -> None:
        if self.scene.pyramid:
            self._centre = np.clip(self._centre + by, 0, self.scene.pyramid.photo.box.size)
            self._moved_by_hand = True
            self.looked_elsewhere.emit()
            self.update()

    def _screen_rect(self, box: Box) -> QRectF:
        left, top = self.to_screen(np.array(box.corner)).tolist()
        return QRectF(left, top, box.width * self.zoom, box.height * self.zoom)

    def _paint_photo(self, painter: QPainter, pyramid: Pyramid, box: Box, target: QRectF, filters: Filters) -> None:
        ratio = self.devicePixelRatioF()
        width, height = max(round(target.width() * ratio), 1), max(round(target.height() * ratio), 1)
        painter.drawImage(target, self._image(pyramid, box, width, height, filters))

    @cachedmethod(lambda self: self._images)
    def _image(self, pyramid: Pyramid, box: Box, width: int, height: int, filters: Filters) -> QImage:
        return to_image(filters.applied_to(pyramid.cut(box, width, height)))

    def _paint_ghost(self, painter: QPainter, marks: Marks | None, line: QPen) -> None:
        if marks:
            for _, geometry in marks.drawn():
                overlays.draw_line(painter, overlays.smoothed(self.to_screen(geometry.points)), line, closed=True)

    def _paint_marks(self, painter: QPainter, marks: Marks) -> None:
        scene = self.scene
        for kind, geometry in marks.drawn():
            points, colour = self.to_screen(geometry.points), QColor(*kind.colour)
            unsure = None if scene.is_finished else unsure_points(scene.evidence, scene.proposed, marks, kind)
            overlays.draw_outline(painter, points, colour, 2.4 if kind.name == self.active_mark() else 1.6, unsure)
            overlays.draw_dots(painter, points[list(geometry.pins)], colour)
        if self.display.calipers:
            beside_disc = self._screen_rect(marks.disc.box).right()
            for gap, (kind, outline) in zip((44, 24), marks.outlines(), strict=False):  # the two of the vCDR
                overlays.draw_caliper(painter, self.to_screen(outline.poles), beside_disc + gap, QColor(*kind.colour))

    def _paint_inset(self, painter: QPainter, pyramid: Pyramid) -> None:
        photo, seen = pyramid.photo, self.visible_box()
        if not (self.display.inset and self.has_inset) or (
            seen.width > 0.8 * photo.width and seen.height > 0.8 * photo.height
        ):
            return
        scale = min(INSET_SIDE, self.width() / 4) / max(photo.width, photo.height)
        frame = QRectF(10, 10, photo.width * scale, photo.height * scale)
        self._paint_photo(painter, pyramid, photo.box, frame, Filters())
        painter.setPen(overlays.pen(QColor(255, 255, 255, 170), 1))
        painter.drawRect(QRectF(*seen.scaled(scale)).translated(frame.topLeft()).intersected(frame))
