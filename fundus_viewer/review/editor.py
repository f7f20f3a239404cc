"""The tool in hand, and the way from its gestures to the session."""

from psygnal import Signal

from fundus_viewer.anatomy.edits import MAX_REACH, MIN_REACH
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.review.tools.draw import DrawTool
from fundus_viewer.review.tools.point import PointTool
from fundus_viewer.review.tools.pull import PullTool, nudge
from fundus_viewer.review.tools.tool import FIRST_MARK, Edit, Grip, PointedAt, Tool, ToolOptions


class Editor:
    changed = Signal()  # the tool, its options or its gesture
    previewed = Signal(object)  # the marks under a gesture, or None when it is over
    pointed = Signal(object)  # the place where the model is to outline a disc

    def __init__(self, session: Session) -> None:
        self._session = session
        self.options = ToolOptions()
        self.tool: Tool = PullTool(self.options)
        self._eye_on_screen: str | None = None
        session.changed.connect(self._follow)

    def choose_mark(self, name: str) -> None:
        self.options.mark = name
        self.changed.emit()

    def change_reach(self, factor: float) -> None:
        self.options.reach = min(max(self.options.reach * factor, MIN_REACH), MAX_REACH)
        self.changed.emit()

    def toggle(self, tool: type[Tool]) -> None:
        """Take up a tool, or put it down if it is in hand."""
        shown = self._session.editable
        if shown is None or isinstance(self.tool, tool):
            self.cancel()
            return
        if tool is DrawTool and shown.marks is None:
            self.options.mark = "disc"
        self._take_up(tool)

    def cancel(self) -> None:
        """Drop the gesture in progress, and go back to pulling."""
        self._take_up(PullTool)

    def press(self, point: Point, grip: Grip, tolerance: float) -> None:
        if shown := self._session.editable:
            self.tool.press(shown, point, grip, tolerance)
            self.changed.emit()

    def drag_to(self, point: Point) -> None:
        self.tool.drag_to(point)
        self._show_preview(self.tool.preview)

    def release(self) -> None:
        if self.tool.is_dragging:
            self._finish(self.tool.release())

    def click(self, point: Point) -> None:
        if (shown := self._session.editable) is None:
            return
        if isinstance(self.tool, PullTool) and not (shown.marks or shown.is_finished or shown.rivals):
            self.toggle(DrawTool if self._session.viewer.hide_model else PointTool)  # there is nothing to pull yet
        if result := self.tool.click(shown, point):
            self._finish(result)
        else:
            self._show_preview(self.tool.preview)

    def confirm(self, visible: Box) -> None:
        """Finish a drawing. After a new disc comes its cup."""
        if (shown := self._session.editable) and (edit := self.tool.confirm(shown, visible)):
            self._finish(edit)
            if not edit.marks.knows("cup"):
                self.options.mark = "cup"
                self._take_up(DrawTool)

    def nudge(self, grip: Grip, towards: Point, amount: float) -> None:
        if (shown := self._session.editable) and (edit := nudge(shown, self.options, grip, towards, amount)):
            self._session.decide(decisions.redraw, edit.marks, edit.action)

    def _finish(self, result: Edit | PointedAt | None) -> None:
        match result:
            case Edit(marks, action):
                self._session.decide(decisions.redraw, marks, action)
            case PointedAt(point):
                self.pointed.emit(point)
        self.cancel()

    def _take_up(self, tool: type[Tool]) -> None:
        had_preview = self.tool.preview is not None
        self.tool = tool(self.options)
        if had_preview:
            self.previewed.emit(None)
        self.changed.emit()

    def _show_preview(self, marks: Marks | None) -> None:
        self.previewed.emit(marks)
        self.changed.emit()

    def _follow(self) -> None:
        """A gesture never carries over to another eye."""
        on_screen = self._session.shown.entry.key if self._session.shown else None
        if on_screen != self._eye_on_screen:
            self._eye_on_screen = on_screen
            self.options.mark = FIRST_MARK
            self.cancel()
