"""Pointing out a disc that the model has missed."""

from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import PointedAt, Tool


class PointTool(Tool):
    @property
    def guidance(self) -> str:
        return "Click the disc's centre, and the model outlines it."

    def click(self, shown: ShownEye, point: Point) -> PointedAt:
        return PointedAt(point)
