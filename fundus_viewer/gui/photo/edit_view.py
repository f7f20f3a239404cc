"""The photo that the grader edits: passes the mouse on to the editor, and shows the tool's state."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.marks import KINDS, Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui.photo import overlays
from fundus_viewer.gui.photo.display import DisplayOptions
from fundus_viewer.gui.photo.photo_view import PhotoView, wheel_factor
from fundus_viewer.review.editor import Editor
from fundus_viewer.review.tools.pull import PullTool, nearest_outline
from fundus_viewer.review.tools.tool import Grip

GRAB_PIXELS = 28
CLICK_PIXELS = 3


class EditView(PhotoView):
    pressed = Signal()
    drag_missed = Signal()  # it was over before its photo had loaded

    def __init__(self, editor: Editor, display: DisplayOptions) -> None:
        super().__init__(display)
        self._editor, self._tool = editor, editor.tool
        self._click_from: QPointF | None = None  # where the button went down, while this may still be a click
        self._hover: Point | None = None
        self._is_waiting = False
        self._early_press: tuple[QPointF, Grip] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        editor.changed.connect(self._mirror)

    def wait_for_photo(self) -> None:
        self._is_waiting, self._early_press = True, None

    def photo_has_come(self) -> None:
        """A drag that began meanwhile goes on from where the button went down."""
        press, self._is_waiting, self._early_press = self._early_press, False, None
        if press:
            self._press(*press)

    def finish_drag(self) -> None:
        if self._editor.tool.is_dragging:
            self._click_from = None
            self._editor.release()

    def cancel(self) -> None:
        self._editor.cancel()

    def forget_hover(self) -> None:
        self._hover = None
        self.update()

    def caption(self) -> str:
        return self._editor.tool.guidance or self.scene.caption

    def shown_marks(self) -> Marks | None:
        return self._editor.tool.preview or self.scene.marks

    def active_mark(self) -> str:
        return self._editor.options.mark

    def paint_overlays(self, painter: QPainter) -> None:
        tool = self._editor.tool
        if isinstance(tool, PullTool) and not tool.is_dragging and self._hover and self.scene.marks:
            self._paint_reach(painter, self.scene.marks, self._hover)
        super().paint_overlays(painter)
        if tool.clicks:
            colour = QColor(*KINDS[self.active_mark()].colour)
            overlays.draw_dots(painter, self.to_screen(np.array(tool.clicks)), colour, radius=4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._editor.tool.is_dragging:  # with another button
            return
        self.pressed.emit()
        if self._is_waiting:
            self._early_press = event.position(), _grip(event)
            return
        if event.button() != Qt.MouseButton.MiddleButton:
            self._press(event.position(), _grip(event))
        if not self._editor.tool.is_dragging:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = self.to_photo(event.position())
        if not self._editor.tool.is_dragging:
            super().mouseMoveEvent(event)
            self.update()
        elif not self._is_click(event):
            self._click_from = None
            self._editor.drag_to(self._hover)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._early_press:
            self._early_press = None
            self.drag_missed.emit()
        elif self._editor.tool.is_dragging:
            self.finish_drag()
        elif self._is_click(event) and event.button() == Qt.MouseButton.LeftButton:
            self._editor.click(self.to_photo(event.position()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._editor.change_reach(wheel_factor(event))
        elif not self._editor.tool.is_dragging:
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
        self.forget_hover()

    def _press(self, position: QPointF, grip: Grip) -> None:
        self._click_from = position
        self._editor.press(self.to_photo(position), grip, GRAB_PIXELS / self.zoom)

    def _mirror(self) -> None:
        if self._editor.tool is not self._tool:
            self._tool = self._editor.tool
            self._click_from = None  # a press with one tool, or on one eye, is no click with the next
        is_pulling = isinstance(self._editor.tool, PullTool)
        self.setCursor(Qt.CursorShape.ArrowCursor if is_pulling else Qt.CursorShape.CrossCursor)
        self.update()

    def _paint_reach(self, painter: QPainter, marks: Marks, hover: Point) -> None:
        if nearest := nearest_outline(marks, hover, GRAB_PIXELS / self.zoom):
            name, outline = nearest
            points, colour = self.to_screen(outline.points), QColor(*KINDS[name].colour)
            ray = edits.ray_towards(outline, hover)
            overlays.draw_pull(painter, points, edits.pull(outline, ray, self._editor.options.reach), colour)
            overlays.draw_dots(painter, points[[ray]], colour, radius=4)

    def _hide_overlays(self, hidden: bool) -> None:
        self.display.overlays_hidden = hidden
        self.window().update()

    def _is_click(self, event: QMouseEvent) -> bool:
        return self._click_from is not None and (event.position() - self._click_from).manhattanLength() < CLICK_PIXELS


def _grip(event: QMouseEvent) -> Grip:
    if event.button() == Qt.MouseButton.RightButton:
        return "redraw"
    if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
        return "swell"
    return "move" if event.modifiers() & Qt.KeyboardModifier.ControlModifier else "pull"
