"""Every way to change an outline. `with_part` keeps the cup inside the disc."""

from collections.abc import Sequence

import numpy as np
import shapely

from fundus_viewer.anatomy.analysis import Outlines, Part
from fundus_viewer.anatomy.outline import (
    ANGLES,
    DIRECTIONS,
    MIN_RADIUS,
    RAYS,
    Floats,
    Outline,
    Point,
    centroid,
    crossings,
)

DEFAULT_REACH = 50.0  # degrees along the outline at which a drag's pull has halved
MIN_REACH, MAX_REACH = 10.0, 120.0
MIN_DISC_RADIUS = 3.0
_SAME_PLACE = 2  # rays; dragging this near a pin moves the pin


def ray_towards(outline: Outline, point: Point) -> int:
    angle = np.arctan2(point[1] - outline.centre[1], point[0] - outline.centre[0])
    return round(angle / (2 * np.pi) * RAYS) % RAYS


def _rays_apart(a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
    return np.asarray((a - b + RAYS // 2) % RAYS - RAYS // 2)


def _spread(rays: Sequence[int], changes: Sequence[float] | Floats, reach: float) -> Floats:
    """The smoothest change all round that has the given values on the given rays (Matérn interpolation)."""
    chords = 2 * np.abs(np.sin((ANGLES[:, None] - ANGLES[list(rays)]) / 2))
    distance = 1.68 * chords / (2 * np.sin(np.radians(reach) / 2))
    kernel = (1 + distance) * np.exp(-distance)
    return np.asarray(kernel @ np.linalg.solve(kernel[list(rays)] + 1e-9 * np.eye(len(rays)), changes))


def _other_pins(outline: Outline, ray: int) -> list[int]:
    return [pin for pin in outline.pins if abs(_rays_apart(pin, ray)) > _SAME_PLACE]


def pull(outline: Outline, ray: int, reach: float) -> Floats:
    """How far each ray follows a drag of one unit on `ray`."""
    pins = _other_pins(outline, ray)
    return _spread([ray, *pins], [1.0] + [0.0] * len(pins), reach)


def push(outline: Outline, ray: int, distance: float, reach: float = DEFAULT_REACH) -> Outline:
    """Move one point outwards, or inwards, and pin it. Its neighbourhood follows."""
    radii = outline.radii + distance * pull(outline, ray, reach)
    # A hard pull on one side must not fold the rest into the centre.
    floor = np.minimum(0.3 * outline.radii, outline.radii[ray] + distance)
    return Outline(outline.centre, np.maximum(radii, floor), (*_other_pins(outline, ray), ray))


def drag(outline: Outline, grabbed: Point, to: Point, reach: float = DEFAULT_REACH) -> Outline:
    """Bring the outline to the pointer. It may slide along, but never jumps to the far side."""
    start = ray_towards(outline, grabbed)
    ray = (start + int(np.clip(_rays_apart(ray_towards(outline, to), start), -RAYS // 8, RAYS // 8))) % RAYS
    radius = max(float(np.subtract(to, outline.centre) @ DIRECTIONS[ray]), 0.1 * float(outline.radii[ray]))
    return push(outline, ray, radius - float(outline.radii[ray]), reach)


def swell(outline: Outline, distance: float, leeway: Floats | None) -> Outline:
    """Grow or shrink by `distance` on average, and most where the model's evidence is weakest."""
    share = np.ones(RAYS)
    if leeway is not None:  # only its broad pattern: every wiggle would grow with the distance
        share = np.fft.irfft(np.fft.rfft(leeway / leeway.mean())[:3], RAYS).clip(0.6, 1.4)
    if pins := list(outline.pins):
        share = (share - _spread(pins, share[pins], 25)).clip(0)
    return Outline(outline.centre, np.maximum(outline.radii + distance * share, 0.2 * outline.radii), outline.pins)


def move(outline: Outline, by: Point) -> Outline:
    return outline.transformed(shift=by)


def redraw(outline: Outline, stroke: Sequence[Point]) -> Outline:
    """Replace the stretch that a freehand stroke passes over, and blend it into the rest."""
    if len(stroke) < 2:
        return outline
    met = crossings(np.array(stroke, float), outline.centre, DIRECTIONS)[:, :-1]  # the last edge only closes it
    rays = [int(ray) for ray in np.flatnonzero(~np.isnan(met).all(axis=1))]
    if not rays:
        return outline
    kept = [pin for pin in outline.pins if pin not in rays]
    changes = [*(np.nanmean(met[rays], axis=1) - outline.radii[rays]), *[0.0] * len(kept)]
    radii = outline.radii + _spread(rays + kept, changes, MIN_REACH)
    return Outline(outline.centre, radii, (*kept, *rays[:: RAYS // 24]))


def through(clicks: Sequence[Point]) -> Outline | None:
    """A smooth outline through three or more clicks, or None while they enclose nothing."""
    hull = shapely.MultiPoint(clicks).convex_hull
    if len(clicks) < 3 or hull.area < max(4, 0.01 * hull.length**2):
        return None
    points = np.array(clicks, float)
    middle = points.mean(axis=0)
    x, y = (points - middle).T
    # A circle for three clicks, an upright ellipse for more; then the remainder is spread smoothly.
    squares = [x * x + y * y] if len(clicks) == 3 else [x * x, y * y]
    fit = np.linalg.lstsq(np.column_stack([*squares, x, y]), np.ones(len(x)), rcond=None)[0]
    curvature = np.array([fit[0], fit[-3]])
    if curvature.min() > 0.1 * curvature.max() > 0:
        offset = -fit[-2:] / (2 * curvature)
        width, height = 2 * np.sqrt((1 + curvature @ offset**2) / curvature)
        base = Outline.ellipse(tuple(middle + offset), width, height)
    else:
        base = Outline.from_points(hull.exterior.coords[:-1])
    radii = {ray_towards(base, click): float(np.hypot(*np.subtract(click, base.centre))) for click in clicks}
    changes = [radius - float(base.radii[ray]) for ray, radius in radii.items()]
    return Outline(base.centre, base.radii + _spread(list(radii), changes, 45), tuple(radii))


def recentred(outline: Outline) -> Outline:
    """The same curve seen from its centroid, once edits have left the centre too near one side."""
    centre = centroid(outline.points)
    if np.hypot(*np.subtract(centre, outline.centre)) < 0.4 * outline.radii.mean():
        return outline
    moved = Outline.from_points(outline.points, centre)
    return Outline(centre, moved.radii, tuple({ray_towards(moved, outline.points[pin]) for pin in outline.pins}))


def average(outlines: Sequence[Outline]) -> Outline:
    centre = tuple(np.mean([centroid(outline.points) for outline in outlines], axis=0))
    radii = [Outline.from_points(outline.points).radii for outline in outlines]
    return Outline(centre, np.mean(radii, axis=0))


def average_outlines(gradings: Sequence[Outlines]) -> Outlines:
    """The mean outlines. Unknown cups are left out, and an absent one counts as a cup of no size."""
    disc = average([outlines.disc for outlines in gradings])
    cups = [outlines.cup for outlines in gradings if outlines.cup]
    known = sum(outlines.cup_known for outlines in gradings)
    if not cups:
        return Outlines(disc, cup_absent=known > 0)
    cup = average(cups)
    return contained(Outlines(disc, Outline(cup.centre, cup.radii * len(cups) / known)))


def with_part(outlines: Outlines | None, part: Part, outline: Outline) -> Outlines:
    if part == "cup":
        assert outlines is not None
        return contained(Outlines(outlines.disc, outline))
    disc = Outline(outline.centre, np.maximum(outline.radii, MIN_DISC_RADIUS), outline.pins)
    return contained(Outlines(disc, outlines.cup, outlines.cup_absent)) if outlines else Outlines(disc)


def contained(outlines: Outlines) -> Outlines:
    """The outlines with the cup pressed back inside the disc."""
    disc, cup = outlines.disc, outlines.cup
    area = shapely.Polygon(disc.points)
    if cup is None or area.covers(shapely.Polygon(cup.points)):
        return outlines
    centre = np.array(cup.centre)
    core = area.buffer(-max(0.15 * float(disc.radii.min()), 2 * MIN_RADIUS))
    if not core.covers(shapely.Point(centre)):
        centre = np.array(shapely.shortest_line(core, shapely.Point(centre)).coords[0])
    limits = np.fmin.reduce(crossings(disc.points, tuple(centre), DIRECTIONS), axis=1)
    while True:
        limits = limits * 0.999
        cup = Outline(tuple(centre), np.fmin(cup.radii, limits), cup.pins)
        # Between two rays, an edge can still cut a corner of a dented disc.
        edges = shapely.linestrings(np.stack([cup.points, np.roll(cup.points, -1, axis=0)], axis=1))
        outside = ~shapely.covers(area, edges)
        if not outside.any():
            return Outlines(disc, cup)
        limits = np.where(outside | np.roll(outside, 1), 0.98 * cup.radii, limits)
