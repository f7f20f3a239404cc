"""The usual tool: a drag near an outline pulls, swells, moves or redraws it, and so do the arrow keys."""

from dataclasses import dataclass, field

import numpy as np

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.combining import with_outline
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import DIRECTIONS, Floats, Outline, Point
from fundus_viewer.review.leeway import leeway_for
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.tool import Edit, Grip, Tool, ToolOptions

_VERBS: dict[Grip, str] = {"pull": "dragged", "swell": "resized", "move": "moved", "redraw": "redrew"}
NUDGE = 0.01  # of the disc's diameter, for each key press


@dataclass
class Drag:
    """Each position is applied to the marks as they were at the press, so going back undoes it."""

    grip: Grip
    name: str
    start: Marks
    pressed: Point
    reach: float = edits.DEFAULT_REACH
    leeway: Floats | None = None
    stroke: list[Point] = field(default_factory=list)

    def to(self, point: Point) -> Marks:
        outline = self.start.outline(self.name)
        assert outline is not None
        outwards = DIRECTIONS[edits.ray_towards(outline, self.pressed)]
        offset = np.subtract(point, self.pressed)
        match self.grip:
            case "pull":  # the edge moves as the pointer does, so it need not be hit exactly
                gap_to_edge = outline.depth_at(self.pressed) * outwards
                edited = edits.drag(outline, self.pressed, tuple(point + gap_to_edge), self.reach)
            case "swell":
                edited = edits.swell(outline, float(offset @ outwards), self.leeway)
            case "move":
                edited = edits.move(outline, tuple(offset))
            case "redraw":
                self.stroke.append(point)
                edited = edits.redraw(outline, [self.pressed, *self.stroke])
        return with_outline(self.start, self.name, edits.recentred(edited))


class PullTool(Tool):
    is_brief = False

    def __init__(self, options: ToolOptions) -> None:
        super().__init__(options)
        self._drag: Drag | None = None

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def guidance_on(self, shown: ShownEye, target: str) -> str:
        if shown.marks is None and shown.rivals:
            return "Each grader's outlines have their own line. Their button takes them."
        if shown.marks is None:
            return "There are no outlines to adjust. Draw and Ellipse make them."
        if target:
            return f"Drag to move the {target}'s edge. To resize or move all of it, hold Shift or Ctrl, or use Ellipse."
        return "Drag an outline where it is wrong, then Accept. Dashed stretches are the least sure."

    def target_at(self, shown: ShownEye, point: Point, tolerance: float) -> str:
        nearest = nearest_outline(shown.marks, point, tolerance) if shown.marks else None
        name, _ = nearest or ("", None)
        return name

    def press(self, shown: ShownEye, point: Point, grip: Grip, tolerance: float) -> None:
        if shown.marks and (nearest := nearest_outline(shown.marks, point, tolerance)):
            name, _ = nearest
            self.options.mark = name
            leeway = leeway_for(shown.evidence, shown.marks, name)
            self._drag = Drag(grip, name, shown.marks, point, self.options.reach, leeway)

    def drag_to(self, point: Point) -> None:
        if self._drag:
            self.preview = self._drag.to(point)

    def release(self) -> Edit | None:
        if self._drag is None or self.preview is None:
            return None
        return Edit(self.preview, f"{_VERBS[self._drag.grip]} the {self._drag.name}")


def nearest_outline(marks: Marks, point: Point, tolerance: float) -> tuple[str, Outline] | None:
    """The one that a press would take, with its name: from anywhere on the disc, or close to any outline."""
    is_on_disc = marks.disc.depth_at(point) >= 0
    in_reach = []
    for kind, outline in marks.outlines():
        distance = abs(outline.depth_at(point))
        if is_on_disc or (distance <= tolerance and not kind.inside_disc):
            # Where the cup runs along the disc's edge, a press from inside means the cup.
            head_start = 0.1 * tolerance if kind.inside_disc else 0
            in_reach.append((distance - head_start, kind.name, outline))
    if not in_reach:
        return None
    _, name, outline = min(in_reach)
    return name, outline


def nudge(shown: ShownEye, options: ToolOptions, grip: Grip, towards: Point, amount: float) -> Edit | None:
    """A key's step: push the edge on the side `towards`, move that way, or grow. A negative amount goes inwards."""
    if (marks := shown.marks) is None:
        return None
    outline = marks.outline(options.mark)
    name, outline = (options.mark, outline) if outline else ("disc", marks.disc)
    distance = amount * NUDGE * marks.disc.diameter
    if grip == "move":
        edited = edits.move(outline, (towards[0] * distance, towards[1] * distance))
    elif grip == "swell":
        edited = edits.swell(outline, distance, leeway_for(shown.evidence, marks, name))
    else:
        ray = edits.ray_towards(outline, tuple(np.add(outline.centre, towards)))
        edited = edits.push(outline, ray, max(distance, -0.5 * float(outline.radii[ray])), options.reach)
    return Edit(with_outline(marks, name, edits.recentred(edited)), f"{_VERBS[grip]} the {name} by key")
