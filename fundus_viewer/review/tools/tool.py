"""What all tools have in common."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fundus_viewer.anatomy.edits import DEFAULT_REACH
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.review.shown_eye import ShownEye

Grip = Literal["pull", "swell", "move", "redraw"]  # which button or modifier a drag began with
FIRST_MARK = "cup"  # on each new eye, since it needs correcting most often


@dataclass
class ToolOptions:
    """They outlast a change of tool."""

    mark: str = FIRST_MARK  # the kind that is being worked on
    reach: float = DEFAULT_REACH


class Edit(NamedTuple):
    marks: Marks
    action: str


class PointedAt(NamedTuple):
    """The grader wants the model to outline the disc at this place."""

    point: Point


class Tool:
    """It holds only the gesture in progress, and gives what comes of it to the editor. Each method may do nothing."""

    takes_enter = False  # then Enter confirms the gesture, and does not accept the eye

    def __init__(self, options: ToolOptions) -> None:
        self.options = options
        self.preview: Marks | None = None  # shown in place of the eye's marks
        self.clicks: list[Point] = []  # shown as dots

    @property
    def guidance(self) -> str:
        return ""

    @property
    def is_dragging(self) -> bool:
        return False

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        """A press that starts no drag pans the photo, or becomes a click."""

    def drag_to(self, point: Point) -> None:
        return

    def release(self) -> Edit | None:
        return None

    def click(self, shown: ShownEye, point: Point) -> Edit | PointedAt | None:
        return None

    def confirm(self, shown: ShownEye, visible: Box) -> Edit | None:
        """On Enter."""
        return None
