"""Measuring between two points. Nothing of it is saved."""

from fundus_viewer.anatomy.outline import Point
from fundus_viewer.exchange.readout import distance_text
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Grip, Tool, ToolOptions
from fundus_viewer.study.rows import Row


class RulerTool(Tool):
    joins_clicks = True
    outlasts_a_drag = True
    way_out = "Done"

    def __init__(self, options: ToolOptions) -> None:
        super().__init__(options)
        self._row: Row | None = None
        self._is_held = False

    @property
    def guidance(self) -> str:
        if self.reading:
            return f"{self.reading}. A disc diameter is this disc's height."
        return "Drag from one point to another, or click both."

    @property
    def reading(self) -> str:
        if self._row is None or len(self.clicks) < 2:
            return ""
        start, end = self.clicks
        return distance_text(start, end, self._row)

    @property
    def is_dragging(self) -> bool:
        return self._is_held

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        if grip == "pull":
            self._row, self._is_held = shown.row, True
            self.clicks = [*self.clicks, point] if len(self.clicks) == 1 else [point]

    def drag_to(self, point: Point) -> None:
        self.clicks = [self.clicks[0], point]

    def release(self) -> None:
        self._is_held = False
