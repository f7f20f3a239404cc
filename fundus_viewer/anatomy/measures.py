"""Measurements of outlines. docs/measurements.md gives the definitions."""

from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np

from fundus_viewer.anatomy.analysis import Eye, Outlines
from fundus_viewer.anatomy.outline import Floats, Outline, Point, centroid, ellipse_shape, farthest_crossings

NO_RIM = 0.02
DiscSize = Literal["small", "average", "large"]

_DEGREES = np.radians(np.arange(360))
_COUNTER_CLOCKWISE = np.column_stack([np.cos(_DEGREES), -np.sin(_DEGREES)])


class Shape(NamedTuple):
    """All that the outlines alone determine. What needs a cup is None while the cup is unknown."""

    disc_height: float
    disc_area: float  # lengths and areas are in rows of the photo, with any stretch undone
    ovality: float
    lean: float
    vcdr: float | None = None
    hcdr: float | None = None
    area_cdr: float | None = None
    rim_right: float | None = None
    rim_top: float | None = None
    rim_left: float | None = None
    rim_bottom: float | None = None
    rim_min: float | None = None
    rim_min_angle: int | None = None
    no_rim_degrees: int | None = None


def rim_profile(outlines: Outlines, stretch: float = 1.0) -> Floats | None:
    """Rim over disc diameter at each degree, counter-clockwise from the image's right.

    Axes pass through the disc's centroid. The rim runs inwards from the disc's edge to the cup,
    or to the centroid where that half of the axis misses the cup.
    """
    if not outlines.cup_known:
        return None
    centre = centroid(outlines.disc.points)
    disc = _edge_distances(outlines.disc, centre, stretch)
    cup = _edge_distances(outlines.cup, centre, stretch) if outlines.cup else 0
    return np.asarray(np.maximum(disc - cup, 0) / np.maximum(disc + np.roll(disc, 180), 1e-9))


@lru_cache(maxsize=8)  # during a drag, every frame asks twice, and one of the outlines stays the same
def _edge_distances(outline: Outline, centre: Point, stretch: float) -> Floats:
    directions = _COUNTER_CLOCKWISE * (stretch, 1)
    return farthest_crossings(outline.points, centre, directions / np.hypot(*directions.T)[:, None])


def measure(outlines: Outlines, stretch: float = 1.0) -> Shape:
    disc, cup = outlines.disc, outlines.cup
    ovality, lean = ellipse_shape(disc.points / (stretch, 1))
    of_disc = disc.box.height, disc.area / stretch, ovality, lean
    rim = rim_profile(outlines, stretch)
    if rim is None:
        return Shape(*of_disc)
    hcdr, area_cdr = (cup.box.width / disc.box.width, cup.area / disc.area) if cup else (0.0, 0.0)
    right, top, left, bottom = (float(rim[np.arange(at - 45, at + 46)].mean()) for at in (0, 90, 180, 270))
    narrowest = float(rim.min()), int(rim.argmin()), int((rim < NO_RIM).sum())
    return Shape(*of_disc, outlines.vcdr, hcdr, area_cdr, right, top, left, bottom, *narrowest)


def nasal_and_temporal(shape: Shape, eye: Eye | None) -> tuple[float | None, float | None]:
    """In a photo of a right eye, the temporal side is on the image's left."""
    if eye is None:
        return None, None
    return (shape.rim_right, shape.rim_left) if eye == "OD" else (shape.rim_left, shape.rim_right)


def anatomical_angle(degrees: int, eye: Eye) -> int:
    """From an angle on screen to 0 temporal, 90 superior, 180 nasal, 270 inferior. It is its own inverse."""
    return (180 - degrees) % 360 if eye == "OD" else degrees


def torsion(shape: Shape, eye: Eye | None) -> float | None:
    return None if eye is None else shape.lean if eye == "OS" else -shape.lean


def isnt_holds(shape: Shape, eye: Eye | None) -> bool | None:
    nasal, temporal = nasal_and_temporal(shape, eye)
    if nasal is None or temporal is None or shape.rim_bottom is None or shape.rim_top is None:
        return None
    # Compared as reported, so that rims that read the same count as equal.
    return round(shape.rim_bottom, 3) >= round(shape.rim_top, 3) >= round(nasal, 3) >= round(temporal, 3)


def disc_size(diameter_mm: float) -> DiscSize:
    return "small" if diameter_mm < 1.5 else "large" if diameter_mm > 2.0 else "average"


def ddls(shape: Shape, size: DiscSize) -> int | None:
    if shape.rim_min is None or shape.no_rim_degrees is None:
        return None
    if bare := shape.no_rim_degrees:
        stage = 6 + (bare >= 45) + (bare > 90) + (bare > 180) + (bare > 270)
    else:
        rim = round(shape.rim_min, 3)
        stage = 1 + (rim < 0.4) + (rim < 0.3) + (rim < 0.2) + (rim < 0.1)
    return min(max(stage + (size == "small") - (size == "large"), 1), 10)


_ANGLES_ON_SCREEN = {
    eye: np.array([anatomical_angle(degrees % 360, eye) for degrees in range(361)]) for eye in get_args(Eye)
}


def rim_in_order(profile: Floats, eye: Eye | None) -> Floats:
    """The profile from 0° to 360° inclusive, in the order that `rim_axis` labels."""
    return profile[_ANGLES_ON_SCREEN[eye or "OS"]]


def rim_axis(eye: Eye | None) -> list[str]:
    return list("TSNIT") if eye else ["right", "top", "left", "bottom", "right"]
