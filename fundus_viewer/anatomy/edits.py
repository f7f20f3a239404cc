"""Every way to change one outline."""

from collections.abc import Sequence

import numpy as np
import shapely

from fundus_viewer.anatomy.outline import (
    ANGLES,
    DIRECTIONS,
    RAYS,
    Floats,
    Outline,
    Point,
    centroid,
    crossings,
)

DEFAULT_REACH = 50.0  # degrees along the outline at which a drag's pull has halved
MIN_REACH, MAX_REACH = 10.0, 120.0
_MAX_SLIDE = RAYS // 8
_SAME_PLACE = 2  # rays; dragging this near a pin moves the pin


def ray_towards(outline: Outline, point: Point) -> int:
    angle = np.arctan2(point[1] - outline.centre[1], point[0] - outline.centre[0])
    return round(angle / (2 * np.pi) * RAYS) % RAYS


def _rays_apart(a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
    """The signed distance the short way round."""
    return np.asarray((a - b + RAYS // 2) % RAYS - RAYS // 2)


def _spread(rays: Sequence[int], changes: Sequence[float] | Floats, reach: float) -> Floats:
    """The smoothest change all round that has the given values on the given rays (Matérn interpolation)."""
    chords = 2 * np.abs(np.sin((ANGLES[:, None] - ANGLES[list(rays)]) / 2))
    chord_of_reach = 2 * np.sin(np.radians(reach) / 2)
    distance = 1.68 * chords / chord_of_reach  # the kernel is one half at 1.68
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
    slide = np.clip(_rays_apart(ray_towards(outline, to), start), -_MAX_SLIDE, _MAX_SLIDE)
    ray = (start + int(slide)) % RAYS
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
    changes = np.nanmean(met[rays], axis=1) - outline.radii[rays]
    radii = outline.radii + _spread(rays + kept, np.append(changes, np.zeros(len(kept))), MIN_REACH)
    every_fourth = rays[::4]
    return Outline(outline.centre, radii, (*kept, *every_fourth))


def through(clicks: Sequence[Point]) -> Outline | None:
    """A smooth outline through three or more clicks, or None while they enclose nothing."""
    hull = shapely.MultiPoint(clicks).convex_hull
    if len(clicks) < 3 or hull.area < max(4, 0.01 * hull.length**2):
        return None
    # What the ellipse leaves over is spread smoothly.
    base = _fitted_ellipse(np.array(clicks, float)) or Outline.from_points(hull.exterior.coords[:-1])
    radii = {ray_towards(base, click): float(np.hypot(*np.subtract(click, base.centre))) for click in clicks}
    changes = [radius - float(base.radii[ray]) for ray, radius in radii.items()]
    return Outline(base.centre, base.radii + _spread(list(radii), changes, 45), tuple(radii))


def _fitted_ellipse(points: Floats) -> Outline | None:
    """A circle for three points, an upright ellipse for more; None where they suggest no such thing."""
    middle = points.mean(axis=0)
    x, y = (points - middle).T
    # It solves a·x² + b·y² + c·x + d·y = 1, where a circle has a = b.
    squares = [x * x + y * y] if len(points) == 3 else [x * x, y * y]
    *quadratic, c, d = np.linalg.lstsq(np.column_stack([*squares, x, y]), np.ones(len(x)), rcond=None)[0]
    curvature = np.broadcast_to(quadratic, 2)
    if not curvature.min() > 0.1 * curvature.max() > 0:
        return None
    offset = -np.array([c, d]) / (2 * curvature)
    width, height = 2 * np.sqrt((1 + curvature @ offset**2) / curvature)
    return Outline.ellipse(tuple(middle + offset), width, height)


def recentred(outline: Outline) -> Outline:
    """The same curve seen from its centroid, once edits have left the centre too near one side."""
    centre = centroid(outline.points)
    if np.hypot(*np.subtract(centre, outline.centre)) < 0.4 * outline.radii.mean():
        return outline
    moved = Outline.from_points(outline.points, centre)
    return Outline(centre, moved.radii, tuple({ray_towards(moved, outline.points[pin]) for pin in outline.pins}))
