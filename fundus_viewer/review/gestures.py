"""What a press, a drag or a key does to outlines. Points are in the photo's pixels."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.analysis import PARTS, Analysis, Outlines, Part
from fundus_viewer.anatomy.outline import DIRECTIONS, Floats, Outline, Point

Kind = Literal["drag", "swell", "move", "redraw"]
ACTIONS: dict[Kind, str] = {"drag": "dragged", "swell": "resized", "move": "moved", "redraw": "redrew"}
NUDGE = 0.01  # of the disc's diameter, for each key press
UNSURE_LEEWAY = {"disc": 0.03, "cup": 0.038}  # of the disc's diameter


def nearest_part(outlines: Outlines, point: Point, tolerance: float) -> Part | None:
    """The outline that a press would take: the nearer one, from anywhere on the disc or just outside it."""
    x, y = np.array(point)[:, None]
    depths = {part: float(outline.depth(x, y)[0]) for part in PARTS if (outline := outlines.part(part))}
    if depths["disc"] < -tolerance:
        return None
    # Where the two run together, inside takes the cup and outside the disc.
    return (
        "disc"
        if depths["disc"] < 0
        else min(depths, key=lambda part: abs(depths[part]) - 0.1 * tolerance * (part == "cup"))
    )


def leeway_for(analysis: Analysis | None, outlines: Outlines, part: Part) -> Floats | None:
    return None if analysis is None or analysis.missed(outlines) else analysis.leeway(part)


def unsure_rays(analysis: Analysis | None, outlines: Outlines, part: Part) -> np.ndarray | None:
    """Where the outline still runs as proposed, and the model was unsure of it."""
    leeway, outline = leeway_for(analysis, outlines, part), outlines.part(part)
    proposed = analysis.outlines.part(part) if analysis and analysis.outlines else None
    if leeway is None or outline is None or proposed is None:
        return None
    untouched = np.hypot(*(outline.points - proposed.points).T) < 0.01 * outlines.disc.diameter
    return np.asarray(untouched & (leeway > UNSURE_LEEWAY[part]))


@dataclass
class Gesture:
    """One drag. Each position is applied to the outlines as they were at the press, so going back undoes it."""

    kind: Kind
    part: Part
    start: Outlines
    pressed: Point
    reach: float = edits.DEFAULT_REACH
    leeway: Floats | None = None
    stroke: list[Point] = field(default_factory=list)

    @property
    def action(self) -> str:
        return f"{ACTIONS[self.kind]} the {self.part}"

    def to(self, point: Point) -> Outlines:
        outline = self.start.part(self.part)
        assert outline is not None
        ray, offset = edits.ray_towards(outline, self.pressed), np.subtract(point, self.pressed)
        if self.kind == "drag":
            # The edge moves as the pointer does, so it need not be hit exactly.
            gap = outline.depth(*np.array(self.pressed)[:, None])[0] * DIRECTIONS[ray]
            edited = edits.drag(outline, self.pressed, tuple(point + gap), self.reach)
        elif self.kind == "swell":
            edited = edits.swell(outline, float(offset @ DIRECTIONS[ray]), self.leeway)
        elif self.kind == "move":
            edited = edits.move(outline, tuple(offset))
        else:
            self.stroke.append(point)
            edited = edits.redraw(outline, [self.pressed, *self.stroke])
        return edits.with_part(self.start, self.part, edits.recentred(edited))


def nudged(
    outlines: Outlines, part: Part, kind: Kind, towards: Point, amount: float, reach: float, leeway: Floats | None
) -> Outlines:
    """A key's step: push the edge on the side `towards`, move that way, or grow. A negative amount goes inwards."""
    outline = outlines.part(part)
    if outline is None:
        return outlines
    distance = amount * NUDGE * outlines.disc.diameter
    if kind == "move":
        edited = edits.move(outline, (towards[0] * distance, towards[1] * distance))
    elif kind == "swell":
        edited = edits.swell(outline, distance, leeway)
    else:
        ray = edits.ray_towards(outline, tuple(np.add(outline.centre, towards)))
        edited = edits.push(outline, ray, max(distance, -0.5 * float(outline.radii[ray])), reach)
    return edits.with_part(outlines, part, edits.recentred(edited))


def drawn(outlines: Outlines | None, part: Part, clicks: list[Point], centre: Point, size: float) -> Outlines | None:
    """The outlines with a part drawn through the clicks. With no clicks, a circle is placed to adjust by keys."""
    if clicks:
        outline = edits.through(clicks)
    elif part == "cup" and outlines:
        outline = Outline(outlines.disc.centre, outlines.disc.radii / 2)
    else:
        outline = Outline.ellipse(centre, size, size)
    if outline is None:
        return None
    # A disc drawn somewhere else does not drag the old cup along.
    elsewhere = part == "disc" and outlines and not outline.box.contains(outlines.disc.centre)
    return edits.with_part(None if elsewhere else outlines, part, outline)
