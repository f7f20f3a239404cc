"""The tool in hand, and the way from its gestures to the session."""

from psygnal import Signal

from fundus_viewer.anatomy.edits import MAX_REACH, MIN_REACH
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.review.tools.draw import DrawTool
from fundus_viewer.review.tools.place import CarryTool, PlaceTool, nearest_spot
from fundus_viewer.review.tools.point import PointTool
from fundus_viewer.review.tools.pull import PullTool, nudge
from fundus_viewer.review.tools.tool import FIRST_MARK, Edit, Grip, Outcome, Placement, PointedAt, Tool, ToolOptions
from fundus_viewer.study.revisions import in_words


class Editor:
    changed = Signal()  # the tool, its options or its gesture
    tool_changed = Signal()
    previewed = Signal(object)  # the marks under a gesture, or None when it is over
    pointed = Signal(object)  # the place where the model is to outline a disc

    def __init__(self, session: Session) -> None:
        self._session = session
        self.options = ToolOptions()
        self._usual: type[Tool] = PullTool  # in hand between the brief ones, and from eye to eye
        self.tool: Tool = PullTool(self.options)
        self.hovered_outline = self.hovered_spot = ""  # the name of what a drag from under the pointer would take
        self._eye_on_screen: str | None = None
        session.changed.connect(self._follow)

    @property
    def guidance(self) -> str:
        if (shown := self._session.editable) is None:
            return ""
        if self.hovered_spot and not self.tool.is_dragging:
            return f"Drag to move the {in_words(self.hovered_spot)}, or right-click to remove it."
        return self.tool.guidance_on(shown, self.hovered_outline)

    def choose_mark(self, name: str) -> None:
        self.options.mark = name
        self.tool.show_clicks(self._session.editable)
        self._show_preview(self.tool.preview)

    def change_reach(self, factor: float) -> None:
        self.options.reach = min(max(self.options.reach * factor, MIN_REACH), MAX_REACH)
        self.changed.emit()

    def toggle(self, tool: type[Tool]) -> None:
        """Take up a tool, or put it down if it is in hand."""
        shown = self._session.editable
        if not tool.is_brief:
            self._usual = PullTool if isinstance(self.tool, tool) else tool
        if shown is None or isinstance(self.tool, tool):
            self.cancel()
            return
        if tool is DrawTool and shown.marks is None:
            self.options.mark = "disc"
        self._take_up(tool)

    def start_placing(self, spot: str) -> None:
        if self._session.editable:
            self.options.spot = spot
            self._take_up(PlaceTool)

    def cancel(self) -> None:
        """Drop the gesture in progress, and go back to the usual tool."""
        self._take_up(self._usual)

    def hover(self, point: Point | None, tolerance: float) -> None:
        outline = spot = ""
        if point and not self.tool.is_brief and (shown := self._session.editable):
            nearest = nearest_spot(shown, point, tolerance)
            outline, spot = ("", nearest.finding) if nearest else (self.tool.target_at(shown, point, tolerance), "")
        if (outline, spot) != (self.hovered_outline, self.hovered_spot):
            self.hovered_outline, self.hovered_spot = outline, spot
            self.changed.emit()

    def press(self, point: Point, grip: Grip, tolerance: float) -> None:
        if shown := self._session.editable:
            if grip == "pull" and not self.tool.is_brief and nearest_spot(shown, point, tolerance):
                self._take_up(CarryTool)
            self.tool.press(shown, point, grip, tolerance)
            self.changed.emit()

    def drag_to(self, point: Point) -> None:
        self.tool.drag_to(point)
        self._show_preview(self.tool.preview)

    def release(self) -> None:
        if not self.tool.is_dragging:
            return
        if (outcome := self.tool.release()) or not self.tool.outlasts_a_drag:
            self.finish(outcome)
        else:
            self.changed.emit()

    def click(self, point: Point) -> None:
        if (shown := self._session.editable) is None:
            return
        if isinstance(self.tool, PullTool) and not (shown.marks or shown.is_finished or shown.rivals):
            self.toggle(DrawTool if self._session.viewer.hide_model else PointTool)  # there is nothing to pull yet
        if outcome := self.tool.click(shown, point):
            self.finish(outcome)
        else:
            self._show_preview(self.tool.preview)

    def take_back_click(self) -> bool:
        """False when no drawing is under way."""
        if not (self.tool.takes_enter and self.tool.clicks):
            return False
        self.tool.clicks.pop()
        self.tool.show_clicks(self._session.editable)
        self._show_preview(self.tool.preview)
        return True

    def confirm(self, visible: Box) -> None:
        """Finish a drawing. After a new disc comes its cup."""
        if (shown := self._session.editable) and (outcome := self.tool.confirm(shown, visible)):
            self.finish(outcome)
            if isinstance(outcome, Edit) and not (outcome.marks.knows("cup") or shown.grading.cup_unjudgeable):
                self.options.mark = "cup"
                self._take_up(DrawTool)

    def nudge(self, grip: Grip, towards: Point, amount: float) -> None:
        if (shown := self._session.editable) and (edit := nudge(shown, self.options, grip, towards, amount)):
            self._session.decide(decisions.redraw, edit.marks, edit.action)

    def finish(self, outcome: Outcome | None) -> None:
        match outcome:
            case Edit(marks, action):
                self._session.decide(decisions.redraw, marks, action)
            case Placement(decide):
                self._session.decide(decide)
            case PointedAt(point):
                self.pointed.emit(point)
        self.cancel()

    def _take_up(self, tool: type[Tool]) -> None:
        had_preview, is_another = self.tool.preview is not None, tool is not type(self.tool)
        self.tool = tool(self.options)
        if had_preview:
            self.previewed.emit(None)
        if is_another:
            self.hovered_outline = self.hovered_spot = ""
            self.tool_changed.emit()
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
            self.hovered_outline = self.hovered_spot = ""
            self.cancel()
