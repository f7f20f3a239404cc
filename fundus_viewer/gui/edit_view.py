"""The photo that the grader edits: turns the mouse into gestures."""

from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.analysis import Outlines, Part
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui import overlays
from fundus_viewer.gui.looks import Looks
from fundus_viewer.gui.photo_view import PhotoView, Scene
from fundus_viewer.review.gestures import ACTIONS, Gesture, Kind, drawn, leeway_for, nearest_part, nudged
from fundus_viewer.review.session import Session

GRAB_PIXELS = 28
CLICK_PIXELS = 3


class EditView(PhotoView):
    previewed = Signal(object)  # the outlines under a drag, or None when it is over
    pointed = Signal(object)

    def __init__(self, session: Session, looks: Looks) -> None:
        super().__init__(looks)
        self._session = session
        self.active_part: Part = "cup"
        self.reach = edits.DEFAULT_REACH
        self.tool: Literal["edit", "draw", "point"] = "edit"
        self._clicks: list[Point] = []
        self._gesture: Gesture | None = None
        self._preview: Outlines | None = None
        self._pressed: QPointF | None = None
        self._hover: Point | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def set_scene(self, scene: Scene) -> None:
        if scene.key != self.scene.key:
            self.cancel()
            self.active_part = "cup"
        super().set_scene(scene)

    def choose_part(self, part: Part) -> None:
        self.active_part = part
        self.update()

    def change_reach(self, factor: float) -> None:
        self.reach = float(np.clip(self.reach * factor, edits.MIN_REACH, edits.MAX_REACH))
        self.update()

    def use_tool(self, tool: Literal["draw", "point"]) -> None:
        again = self.tool == tool
        self.cancel()
        if self._is_live and not again:
            self.tool = tool
            self.active_part = self.active_part if self.scene.outlines else "disc"
            self.setCursor(Qt.CursorShape.CrossCursor)

    def cancel(self) -> None:
        self.tool, self._clicks, self._gesture, self._pressed = "edit", [], None, None
        self.unsetCursor()
        if self._preview:
            self._show_preview(None)
        self.update()

    def finish_gesture(self) -> None:
        gesture, outlines = self._gesture, self._preview
        if gesture:
            self._gesture = self._pressed = self._preview = None
            if outlines and self._is_live:
                self._session.redraw(outlines, gesture.action)
            self._show_preview(None)

    def finish_drawing(self) -> None:
        """Close the outline through the clicks. After a new disc comes its cup."""
        part, seen = self.active_part, self.visible_box()
        if outlines := drawn(self.scene.outlines, part, self._clicks, seen.centre, min(seen[2:]) / 5):
            self.cancel()
            self._session.redraw(outlines, f"drew the {part}")
            if not outlines.cup_known:
                self.active_part = "cup"
                self.use_tool("draw")

    def nudge(self, kind: Kind, towards: Point, amount: float) -> None:
        self._hover = None  # the band would point at a place that the keys do not touch
        if self._is_live and (outlines := self.scene.outlines):
            part = self.active_part if outlines.cup else "disc"
            leeway = leeway_for(self.scene.analysis, outlines, part)
            self._session.redraw(
                nudged(outlines, part, kind, towards, amount, self.reach, leeway), f"{ACTIONS[kind]} the {part} by key"
            )

    def shown_outlines(self) -> Outlines | None:
        return self._preview or self.scene.outlines

    def caption(self) -> str:
        if self.tool == "draw":
            return (
                f"Click three or more points on the {self.active_part}'s edge, then press Enter. "
                "Enter alone places a circle; Esc cancels."
            )
        return "Click the disc's centre. Esc cancels." if self.tool == "point" else self.scene.caption

    def paint_overlays(self, painter: QPainter) -> None:
        outlines = self.shown_outlines()
        if self.tool == "edit" and self._hover and outlines and not self._gesture:
            part = nearest_part(outlines, self._hover, GRAB_PIXELS / self.zoom)
            if part and (outline := outlines.part(part)):
                ray, points = edits.ray_towards(outline, self._hover), self.to_screen(outline.points)
                overlays.draw_pull(painter, points, edits.pull(outline, ray, self.reach), overlays.PART_COLOURS[part])
                overlays.draw_dots(painter, points[[ray]], overlays.PART_COLOURS[part], 4)
        super().paint_overlays(painter)
        if self._clicks:
            overlays.draw_dots(
                painter, self.to_screen(np.array(self._clicks)), overlays.PART_COLOURS[self.active_part], 4
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            return
        self._pressed, point, outlines = event.position(), self.to_photo(event.position()), self.scene.outlines
        edits_outlines = self.tool == "edit" and self._is_live and event.button() != Qt.MouseButton.MiddleButton
        if edits_outlines and outlines and (part := nearest_part(outlines, point, GRAB_PIXELS / self.zoom)):
            self.active_part = part
            self._gesture = Gesture(
                _kind(event), part, outlines, point, self.reach, leeway_for(self.scene.analysis, outlines, part)
            )
            self.update()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = self.to_photo(event.position())
        if self._gesture is None:
            super().mouseMoveEvent(event)
            self.update()
        elif self._preview or not self._is_click(event):
            self._show_preview(self._gesture.to(self._hover))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._gesture:
            self.finish_gesture()
        elif self._is_live and self._is_click(event) and event.button() == Qt.MouseButton.LeftButton:
            self._click(self.to_photo(event.position()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.change_reach(1.0015 ** event.angleDelta().y())
        elif self._gesture is None:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._hide_overlays(True)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hide_overlays(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hide_overlays(False)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.update()

    @property
    def _is_live(self) -> bool:
        """Whether the picture is still that of the session's eye, which it is not for a moment after moving on."""
        return self._session.can_edit and self.scene.key == self._session.current

    def _hide_overlays(self, hidden: bool) -> None:
        self.looks.hidden = hidden
        self.window().update()

    def _is_click(self, event: QMouseEvent) -> bool:
        return self._pressed is not None and (event.position() - self._pressed).manhattanLength() < CLICK_PIXELS

    def _click(self, point: Point) -> None:
        lost = self.tool == "edit" and self.scene.outlines is None and not self.scene.reviewed and not self.scene.rivals
        if lost and self._session.viewer.hide_model:
            self.use_tool("draw")
        if self.tool == "draw":
            self._clicks.append(point)
            self._show_preview(drawn(self.scene.outlines, self.active_part, self._clicks, point, 0))
        elif self.tool == "point" or lost:
            self.cancel()
            self.pointed.emit(point)

    def _show_preview(self, outlines: Outlines | None) -> None:
        self._preview = outlines
        self.previewed.emit(outlines)
        self.update()


def _kind(event: QMouseEvent) -> Kind:
    if event.button() == Qt.MouseButton.RightButton:
        return "redraw"
    if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
        return "swell"
    return "move" if event.modifiers() & Qt.KeyboardModifier.ControlModifier else "drag"
