"""Outlining peripapillary atrophy in any shape: by clicks, freehand, or both."""

import math
from functools import partial

from fundus_viewer.anatomy.lesions import ATROPHY, Lesion, enclosed_by
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.review import form_decisions
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Grip, Placement, Tool, ToolOptions

STEP = 0.2  # between a stroke's corners, of the distance from which an outline is taken


class AtrophyTool(Tool):
    takes_enter = True
    joins_clicks = True
    outlasts_a_drag = True

    def __init__(self, options: ToolOptions) -> None:
        super().__init__(options)
        self._step: float | None = None  # while the button is down
        self._is_first_stroke = False

    @property
    def guidance(self) -> str:
        return "Drag around the atrophy, or click its corners and Finish. What lies on the disc does not count."

    @property
    def is_dragging(self) -> bool:
        return self._step is not None

    @property
    def can_finish(self) -> bool:
        return len(self.clicks) > 2 and enclosed_by(self.clicks).area > 1

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        if grip == "pull":
            self._step, self._is_first_stroke = STEP * tolerance, not self.clicks
            self.clicks.append(point)

    def drag_to(self, point: Point) -> None:
        if self._step and math.dist(point, self.clicks[-1]) >= self._step:
            self.clicks.append(point)

    def release(self) -> Placement | None:
        self._step = None
        return self._placement() if self._is_first_stroke else None

    def confirm(self, shown: ShownEye, visible: Box) -> Placement | None:
        return self._placement()

    def _placement(self) -> Placement | None:
        if not self.can_finish:
            return None
        corners = tuple((round(x, 1), round(y, 1)) for x, y in self.clicks)
        return Placement(partial(form_decisions.place, lesion=Lesion(ATROPHY, corners)))
