"""Drawing an outline from nothing, through a few clicks."""

from collections.abc import Sequence

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.combining import with_outline
from fundus_viewer.anatomy.marks import KINDS, Marks
from fundus_viewer.anatomy.outline import Box, Outline, Point
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Edit, Tool


class DrawTool(Tool):
    takes_enter = True

    @property
    def guidance(self) -> str:
        without_points = "" if self.clicks else " With no points, Finish places a circle."
        cup_later = " (the cup comes after)" if self.options.mark == "disc" else ""
        return f"Click three or more points on the {self.options.mark}'s edge, then Finish{cup_later}.{without_points}"

    @property
    def can_finish(self) -> bool:
        return self.preview is not None or not self.clicks

    def click(self, shown: ShownEye, point: Point) -> None:
        self.clicks.append(point)
        self.show_clicks(shown)

    def show_clicks(self, shown: ShownEye | None) -> None:
        self.preview = drawn_through(shown.marks, self.options.mark, self.clicks) if shown and self.clicks else None

    def confirm(self, shown: ShownEye, visible: Box) -> Edit | None:
        name = self.options.mark
        if self.clicks:
            marks = drawn_through(shown.marks, name, self.clicks)
        else:
            marks = _with_new_outline(shown.marks, name, _circle_to_adjust(shown.marks, name, visible))
        return Edit(marks, f"drew the {name}") if marks else None


def drawn_through(marks: Marks | None, name: str, clicks: Sequence[Point]) -> Marks | None:
    """None while the clicks enclose nothing."""
    outline = edits.through(clicks)
    return _with_new_outline(marks, name, outline) if outline else None


def _circle_to_adjust(marks: Marks | None, name: str, visible: Box) -> Outline:
    if marks and KINDS[name].inside_disc:
        return Outline(marks.disc.centre, marks.disc.radii / 2)
    diameter = min(visible.size) / 5
    return Outline.ellipse(visible.centre, diameter, diameter)


def _with_new_outline(marks: Marks | None, name: str, outline: Outline) -> Marks:
    if marks and name == "disc" and not outline.box.contains(marks.disc.centre):
        marks = marks.with_another_disc(Marks(outline))  # one drawn somewhere else does not drag the old cup along
    return with_outline(marks, name, outline)
