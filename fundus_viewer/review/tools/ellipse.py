"""Grading with ellipses. An outline becomes the ellipse that fits it when it is first dragged."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fundus_viewer.anatomy.combining import with_outline
from fundus_viewer.anatomy.ellipses import Ellipse, Side
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Edit, Grip, Tool, ToolOptions

HANDLE_REACH = 0.6  # of the distance from which an outline is taken


class _Hold(NamedTuple):
    name: str
    ellipse: Ellipse | None  # None: a new one is being drawn
    handle: Side | None = None  # None: all of it moves


def fitted_ellipses(marks: Marks) -> Iterator[tuple[str, Ellipse]]:
    return ((kind.name, Ellipse.fitted(outline.points)) for kind, outline in marks.outlines())


class EllipseTool(Tool):
    is_brief = False

    def __init__(self, options: ToolOptions) -> None:
        super().__init__(options)
        self._drag: tuple[_Hold, Marks | None, Point] | None = None  # with the marks and the pointer at the press

    def guidance_on(self, shown: ShownEye, target: str) -> str:
        if shown.marks is None:
            return "Drag from corner to corner to draw the disc's ellipse."
        if shown.marks.cup is None and not shown.row.grading.cup_unjudgeable:
            return "Drag from corner to corner inside the disc to draw the cup's ellipse."
        if target:
            return f"The {target}'s ellipse: pull a handle to size or turn it, or drag from inside to move it."
        return "Pull the small square handles to size an ellipse, or drag from inside to move it."

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def target_at(self, shown: ShownEye, point: Point, tolerance: float) -> str:
        hold = _hold_at(shown, point, tolerance)
        return hold.name if hold else ""

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        if grip != "redraw" and (hold := _hold_at(shown, point, tolerance)):
            self._drag, self.options.mark = (hold, shown.marks, point), hold.name

    def drag_to(self, point: Point) -> None:
        if self._drag is None:
            return
        hold, marks, pressed = self._drag
        by = point[0] - pressed[0], point[1] - pressed[1]
        if hold.ellipse is None:
            ellipse = Ellipse.between(pressed, point)
        else:
            ellipse = hold.ellipse.with_handle_moved(hold.handle, by) if hold.handle else hold.ellipse.moved(by)
        self.preview = with_outline(marks, hold.name, ellipse.outline)

    def release(self) -> Edit | None:
        return Edit(self.preview, f"drew the {self.options.mark} as an ellipse") if self.preview else None


def _hold_at(shown: ShownEye, point: Point, tolerance: float) -> _Hold | None:
    if (marks := shown.marks) is None:
        return _Hold("disc", None)
    innermost_first = list(fitted_ellipses(marks))[::-1]
    handles = [
        (math.dist(point, place), _Hold(name, ellipse, side))
        for name, ellipse in innermost_first
        for side, place in ellipse.handles.items()
    ]
    distance, nearest = min(handles, key=lambda handle: handle[0])
    if distance <= HANDLE_REACH * tolerance:
        return nearest
    if marks.cup is None and not shown.row.grading.cup_unjudgeable:
        return _Hold("cup", None) if marks.disc.box.contains(point) else None
    return next((_Hold(name, each) for name, each in innermost_first if each.outline.depth_at(point) >= 0), None)
