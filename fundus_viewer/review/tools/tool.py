"""What all tools have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fundus_viewer.anatomy.edits import DEFAULT_REACH
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.review.decisions import Decision
from fundus_viewer.review.shown_eye import ShownEye

Grip = Literal["pull", "swell", "move", "redraw"]  # which button or modifier a drag began with
FIRST_MARK = "cup"  # on each new eye, since it needs correcting most often


@dataclass
class ToolOptions:
    """They outlast a change of tool."""

    mark: str = FIRST_MARK  # the kind that is being worked on
    spot: str = ""  # the finding that a click places, or the fovea
    reach: float = DEFAULT_REACH


class Edit(NamedTuple):
    marks: Marks
    action: str


class PointedAt(NamedTuple):
    """The grader wants the model to outline the disc at this place."""

    point: Point


class Placement(NamedTuple):
    """Of a finding or the fovea, which leaves the marks as they are."""

    decide: Callable[[ShownEye], Decision | None]


Outcome = Edit | PointedAt | Placement


class Tool:
    """It holds only the gesture in progress, and gives what comes of it to the editor. Each method may do nothing."""

    is_brief = True  # it is put down once it has done its job
    way_out = "Cancel"  # what putting a brief one down is called
    takes_enter = False  # then Enter finishes the gesture, and does not accept the eye
    outlasts_a_drag = False  # its gesture goes on after the button is released
    joins_clicks = False  # with a line

    def __init__(self, options: ToolOptions) -> None:
        self.options = options
        self.preview: Marks | None = None  # shown in place of the eye's marks
        self.clicks: list[Point] = []  # shown as dots

    @property
    def guidance(self) -> str:
        return ""

    @property
    def reading(self) -> str:
        """Shown beside the last click."""
        return ""

    @property
    def is_dragging(self) -> bool:
        return False

    @property
    def can_finish(self) -> bool:
        return False

    def guidance_on(self, shown: ShownEye, target: str) -> str:
        """For a tool that has more to say than `guidance`. `target` is what `target_at` gave under the pointer."""
        return self.guidance

    def target_at(self, shown: ShownEye, point: Point, tolerance: float) -> str:
        """The name of the outline that a drag from there would take."""
        return ""

    def show_clicks(self, shown: ShownEye | None) -> None:
        """Bring the preview in line with them."""

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        """A press that starts no drag pans the photo, or becomes a click."""

    def drag_to(self, point: Point) -> None:
        return

    def release(self) -> Outcome | None:
        return None

    def click(self, shown: ShownEye, point: Point) -> Outcome | None:
        return None

    def confirm(self, shown: ShownEye, visible: Box) -> Outcome | None:
        """On Enter."""
        return None
