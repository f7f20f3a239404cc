"""The photo that the grader edits: passes the mouse on to the editor, and shows the tool's state."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.marks import KINDS, Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui.photo import overlays
from fundus_viewer.gui.photo.display import DisplayOptions
from fundus_viewer.gui.photo.photo_view import PhotoView, wheel_factor
from fundus_viewer.review.editor import Editor
from fundus_viewer.review.tools.draw import DrawTool
from fundus_viewer.review.tools.ellipse import EllipseTool, fitted_ellipses
from fundus_viewer.review.tools.pull import PullTool, nearest_outline
from fundus_viewer.review.tools.tool import Grip, Tool

GRAB_PIXELS = 28
CLICK_PIXELS = 3
HINTED_RAY = 80  # at one o'clock


class EditView(PhotoView):
    pressed = Signal()
    menu_requested = Signal(QPoint)  # on the screen
    drag_missed = Signal()  # it was over before its photo had loaded

    def __init__(self, editor: Editor, display: DisplayOptions) -> None:
        super().__init__(display)
        self._editor, self._tool = editor, editor.tool
        self._click_from: QPointF | None = None  # where the button went down, while this may still be a click
        self._hover: Point | None = None
        self.hint = ""  # for a newcomer
        self._is_waiting = False
        self._early_press: tuple[QPointF, Grip] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        editor.changed.connect(self._mirror)

    @property
    def tolerance(self) -> float:
        """From how far an outline is taken, in the photo's pixels."""
        return GRAB_PIXELS / self.zoom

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
        self._editor.hover(None, self.tolerance)
        self.update()

    def caption(self) -> str:
        is_at_work = self._editor.tool.is_brief or self._editor.tool.preview is not None
        return "" if is_at_work else self.scene.caption

    def shown_marks(self) -> Marks | None:
        return self._editor.tool.preview or self.scene.marks

    def active_mark(self) -> str:
        return self._editor.hovered_outline or self._editor.options.mark

    def paint_overlays(self, painter: QPainter) -> None:
        tool, marks = self._editor.tool, self.shown_marks()
        if (
            isinstance(tool, PullTool)
            and not tool.is_dragging
            and self._hover
            and marks
            and not self._editor.hovered_spot
        ):
            self._paint_reach(painter, marks, self._hover)
        super().paint_overlays(painter)
        if isinstance(tool, EllipseTool) and marks:
            self._paint_handles(painter, marks)
        if tool.clicks:
            self._paint_clicks(painter, tool)
        if self.hint and isinstance(tool, PullTool) and not tool.is_dragging and marks:
            overlays.draw_hint(painter, self.to_screen((marks.cup or marks.disc).points[HINTED_RAY]), self.hint)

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
            self._editor.hover(self._hover, self.tolerance)
            self.update()
        elif not self._is_click(event):
            self._click_from = None
            self._editor.drag_to(self._hover)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        is_right_click = event.button() == Qt.MouseButton.RightButton and self._is_click(event)
        if self._early_press:
            self._early_press = None
            self.drag_missed.emit()
        elif self._editor.tool.is_dragging:
            self.finish_drag()
        elif self._is_click(event) and event.button() == Qt.MouseButton.LeftButton:
            self._editor.click(self.to_photo(event.position()))
        if is_right_click:
            self.menu_requested.emit(event.globalPosition().toPoint())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._editor.change_reach(wheel_factor(event))
        elif not self._editor.tool.is_dragging:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._hide_overlays(True)
        elif event.key() == Qt.Key.Key_Menu:
            self.menu_requested.emit(self.mapToGlobal(self.rect().center()))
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
        self._editor.press(self.to_photo(position), grip, self.tolerance)
        self._click_from = position

    def _mirror(self) -> None:
        if self._editor.tool is not self._tool:
            self._tool = self._editor.tool
            self._click_from = None  # a press with one tool, or on one eye, is no click with the next
        self.setCursor(_cursor(self._editor))
        self.update()

    def _paint_reach(self, painter: QPainter, marks: Marks, hover: Point) -> None:
        if nearest := nearest_outline(marks, hover, self.tolerance):
            name, outline = nearest
            points, colour = self.to_screen(outline.points), QColor(*KINDS[name].colour)
            ray = edits.ray_towards(outline, hover)
            overlays.draw_pull(painter, points, edits.pull(outline, ray, self._editor.options.reach), colour)
            overlays.draw_dots(painter, points[[ray]], colour, radius=4)

    def _paint_handles(self, painter: QPainter, marks: Marks) -> None:
        for name, ellipse in fitted_ellipses(marks):
            colour = QColor(*KINDS[name].colour)
            painter.setPen(overlays.pen(colour, 1, Qt.PenStyle.DotLine))
            painter.drawPolygon(overlays.polygon(self.to_screen(ellipse.outline.points)))
            handles = self.to_screen(np.array(list(ellipse.handles.values())))
            overlays.draw_handles(painter, handles, colour, side=11 if name == self._editor.hovered_outline else 8)

    def _paint_clicks(self, painter: QPainter, tool: Tool) -> None:
        points = self.to_screen(np.array(tool.clicks))
        colour = QColor(*KINDS[self.active_mark()].colour) if isinstance(tool, DrawTool) else QColor("white")
        if tool.joins_clicks:
            overlays.draw_line(painter, points, overlays.pen(colour, 1.5), closed=len(points) > 2)
        overlays.draw_dots(painter, points, colour, radius=2.5 if tool.joins_clicks else 4)
        if tool.reading:
            middle, top = float(points[:, 0].mean()), float(points[:, 1].min())
            overlays.draw_tag(painter, QPointF(middle, top - 20), tool.reading, padding=4)

    def _hide_overlays(self, hidden: bool) -> None:
        self.display.overlays_hidden = hidden
        self.window().update()

    def _is_click(self, event: QMouseEvent) -> bool:
        return self._click_from is not None and (event.position() - self._click_from).manhattanLength() < CLICK_PIXELS


def _cursor(editor: Editor) -> Qt.CursorShape:
    if editor.tool.is_brief:
        return Qt.CursorShape.CrossCursor
    return Qt.CursorShape.SizeAllCursor if editor.hovered_spot else Qt.CursorShape.ArrowCursor


def _grip(event: QMouseEvent) -> Grip:
    if event.button() == Qt.MouseButton.RightButton:
        return "redraw"
    if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
        return "swell"
    return "move" if event.modifiers() & Qt.KeyboardModifier.ControlModifier else "pull"
