"""Placing a finding or the fovea with a click, and dragging one that is there."""

import math
from functools import partial

from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review import form_decisions
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Grip, Placement, Tool, ToolOptions
from fundus_viewer.study.revisions import in_words

FOVEA = "fovea"
SPOT_REACH = 0.45  # of the distance from which an outline is taken


def placed_at(name: str, point: Point) -> Placement:
    if name == FOVEA:
        return Placement(partial(form_decisions.place_fovea, fovea=point))
    return Placement(partial(form_decisions.place, lesion=Lesion(name, (point,))))


def nearest_spot(shown: ShownEye, point: Point, tolerance: float) -> Lesion | None:
    """The fovea counts as one."""
    spots = [lesion for lesion in shown.lesions if lesion.is_spot]
    if fovea := shown.fovea:
        spots.append(Lesion(FOVEA, (fovea,)))
    nearest = min(spots, key=lambda spot: math.dist(spot.place, point), default=None)
    return nearest if nearest and math.dist(nearest.place, point) <= SPOT_REACH * tolerance else None


class PlaceTool(Tool):
    @property
    def guidance(self) -> str:
        return f"Click where the {in_words(self.options.spot)} is."

    def click(self, shown: ShownEye, point: Point) -> Placement | None:
        return placed_at(self.options.spot, point) if shown.has_on_photo(point) else None


class CarryTool(Tool):
    """In hand for one drag, which began on a spot."""

    is_brief = False

    def __init__(self, options: ToolOptions) -> None:
        super().__init__(options)
        self._carried: tuple[ShownEye, Lesion] | None = None

    @property
    def guidance(self) -> str:
        return "Let go where it belongs."

    @property
    def is_dragging(self) -> bool:
        return self._carried is not None

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        if spot := nearest_spot(shown, point, tolerance):
            self._carried = shown, spot

    def drag_to(self, point: Point) -> None:
        if self._carried and self._carried[0].has_on_photo(point):
            self.clicks = [point]

    def release(self) -> Placement | None:
        if self._carried is None or not self.clicks:
            return None
        (_, spot), [to] = self._carried, self.clicks
        return (
            placed_at(FOVEA, to) if spot.finding == FOVEA else Placement(partial(form_decisions.move, spot=spot, to=to))
        )
