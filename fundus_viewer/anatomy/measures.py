"""Measurements of disc and cup. docs/measurements.md gives the definitions."""

from bisect import bisect
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import EYES, Eye
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Floats, OutlineStack
from fundus_viewer.anatomy.polygons import Polygons

# Raise this when `measure` gives other values for the same marks, so that studies measure theirs again.
DEFINITION = 1

NO_RIM = 0.02
SMALLEST_DISC_MM, LARGEST_DISC_MM = 0.6, 4.5  # well past micro- and macrodiscs
DiscSize = Literal["small", "average", "large"]

_COUNTER_CLOCKWISE = -np.arange(360) % 360

_RIM_STEPS = (0.1, 0.2, 0.3, 0.4)  # from stage 5, each one that the narrowest rim reaches is a stage less
_NO_RIM_STEPS = (45, 91, 181, 271)  # from stage 6, each one that the degrees without rim reach is a stage more
_STAGES_FOR_SIZE = {"small": 1, "average": 0, "large": -1}


class Measurements(NamedTuple):
    """All that the marks alone determine. What needs a cup is None while the cup is unknown."""

    disc_height: float
    disc_area: float  # lengths and areas are in rows of the photo, with any stretch undone
    ovality: float
    lean: float
    centre_x: float  # of the disc's centroid, in the photo's pixels
    centre_y: float
    vcdr: float | None = None
    hcdr: float | None = None
    area_cdr: float | None = None
    rim_right: float | None = None  # these four over the diameter on each axis
    rim_top: float | None = None
    rim_left: float | None = None
    rim_bottom: float | None = None
    width_right: float | None = None  # the same rims over the disc's height, so that they can be compared
    width_top: float | None = None
    width_left: float | None = None
    width_bottom: float | None = None
    rim_min: float | None = None
    rim_min_angle: int | None = None
    no_rim_degrees: int | None = None


class Areas(NamedTuple):
    disc: float
    cup: float | None
    rim: float | None


def measure(marks: Marks, stretch: float = 1.0) -> Measurements:
    [measured] = measure_all(*_disc_and_cup(marks), np.array([stretch]))
    if marks.knows("cup"):
        return measured
    return measured._replace(**Measurements._field_defaults)


def measure_many(eyes: Sequence[Marks], stretches: Sequence[float]) -> list[Measurements]:
    cups = {number: marks.cup for number, marks in enumerate(eyes) if marks.cup}
    measured = {}
    if cups:
        discs = OutlineStack.of([eyes[number].disc for number in cups]).polygons()
        of_all = measure_all(discs, OutlineStack.of(list(cups.values())).polygons(), np.take(stretches, list(cups)))
        measured = dict(zip(cups, of_all, strict=True))
    return [measured.get(number) or measure(marks, stretches[number]) for number, marks in enumerate(eyes)]


def measure_all(discs: Polygons, cups: Polygons, stretches: Floats) -> list[Measurements]:
    discs, cups = discs.narrowed(stretches), cups.narrowed(stretches)
    disc, disc_heights = discs.shapes(), discs.heights
    widths, rims = _rim_profiles(discs, cups, disc.centroids)
    values = {
        "disc_height": disc_heights,
        "disc_area": disc.areas,
        "ovality": disc.ovalities,
        "lean": disc.leans,
        "centre_x": disc.centroids[:, 0] * stretches,
        "centre_y": disc.centroids[:, 1],
        "vcdr": cups.heights / disc_heights,
        "hcdr": cups.widths / discs.widths,
        "area_cdr": cups.areas / disc.areas,
        "rim_right": _sector_means(rims, 0),
        "rim_top": _sector_means(rims, 90),
        "rim_left": _sector_means(rims, 180),
        "rim_bottom": _sector_means(rims, 270),
        "width_right": _sector_means(widths, 0) / disc_heights,
        "width_top": _sector_means(widths, 90) / disc_heights,
        "width_left": _sector_means(widths, 180) / disc_heights,
        "width_bottom": _sector_means(widths, 270) / disc_heights,
        "rim_min": rims.min(axis=1),
        "rim_min_angle": rims.argmin(axis=1),
        "no_rim_degrees": (rims < NO_RIM).sum(axis=1),
    }
    return list(map(Measurements, *(values[name].tolist() for name in Measurements._fields)))


def rim_profile(marks: Marks, stretch: float = 1.0) -> Floats | None:
    """Rim over disc diameter at each degree, counter-clockwise from the image's right.

    Axes pass through the disc's centroid. The rim runs inwards from the disc's edge to the cup,
    or to the centroid where that half of the axis misses the cup.
    """
    if not marks.knows("cup"):
        return None
    discs, cups = (polygons.narrowed(np.array([stretch])) for polygons in _disc_and_cup(marks))
    _, [profile] = _rim_profiles(discs, cups, discs.shapes().centroids)
    return profile


def _disc_and_cup(marks: Marks) -> tuple[Polygons, Polygons]:
    """No cup measures as one of no size."""
    cup = marks.cup.points if marks.cup else np.zeros((3, 2))
    return Polygons.one(marks.disc.points), Polygons.one(cup)


def _rim_profiles(discs: Polygons, cups: Polygons, centres: Floats) -> tuple[Floats, Floats]:
    """The widths in pixels, and over the diameter on their axis."""
    to_disc, to_cup = (each.radii(centres, 360).take(_COUNTER_CLOCKWISE, axis=1) for each in (discs, cups))
    widths, diameters = np.maximum(to_disc - to_cup, 0), to_disc + np.roll(to_disc, 180, axis=1)
    return widths, widths / np.maximum(diameters, 1e-9)


def _sector_means(rims: Floats, middle: int) -> Floats:
    return rims.take(np.arange(middle - 45, middle + 46), axis=1).mean(axis=1)


def areas(measurements: Measurements, pixel_size: float = 1) -> Areas:
    disc = measurements.disc_area * pixel_size**2
    if measurements.area_cdr is None:
        return Areas(disc, None, None)
    return Areas(disc, disc * measurements.area_cdr, disc * (1 - measurements.area_cdr))


def rims_in_isnt_order(disc: Measurements, eye: Eye | None) -> tuple[float | None, ...]:
    return disc.rim_bottom, disc.rim_top, *_nasal_and_temporal(disc.rim_right, disc.rim_left, eye)


def widths_in_isnt_order(disc: Measurements, eye: Eye | None) -> tuple[float | None, ...]:
    return disc.width_bottom, disc.width_top, *_nasal_and_temporal(disc.width_right, disc.width_left, eye)


def _nasal_and_temporal(right: float | None, left: float | None, eye: Eye | None) -> tuple[float | None, float | None]:
    """In a photo of a right eye, the temporal side is on the image's left."""
    if eye is None:
        return None, None
    return (right, left) if eye == "OD" else (left, right)


def isnt_holds(measurements: Measurements, eye: Eye | None) -> bool | None:
    inferior, superior, nasal, temporal = widths_in_isnt_order(measurements, eye)
    if inferior is None or superior is None or nasal is None or temporal is None:
        return None
    # Compared as reported, so that rims that read the same count as equal.
    return round(inferior, 3) >= round(superior, 3) >= round(nasal, 3) >= round(temporal, 3)


def anatomical_angle(degrees: int, eye: Eye) -> int:
    """From an angle on screen to 0 temporal, 90 superior, 180 nasal, 270 inferior. It is its own inverse."""
    return (180 - degrees) % 360 if eye == "OD" else degrees


def torsion(measurements: Measurements, eye: Eye | None) -> float | None:
    if eye is None:
        return None
    return measurements.lean if eye == "OS" else -measurements.lean


def disc_size(diameter_mm: float) -> DiscSize:
    if diameter_mm < 1.5:
        return "small"
    return "large" if diameter_mm > 2.0 else "average"


def ddls(measurements: Measurements, size: DiscSize) -> int | None:
    rim, without_rim = measurements.rim_min, measurements.no_rim_degrees
    if rim is None or without_rim is None:
        return None
    if without_rim:
        stage = 6 + bisect(_NO_RIM_STEPS, without_rim)
    else:
        stage = 5 - bisect(_RIM_STEPS, round(rim, 3))
    return min(max(stage + _STAGES_FOR_SIZE[size], 1), 10)


_ANGLES_ON_SCREEN = {eye: np.array([anatomical_angle(degrees % 360, eye) for degrees in range(361)]) for eye in EYES}


def rim_in_order(profile: Floats, eye: Eye | None) -> Floats:
    """The profile from 0° to 360° inclusive, in the order that `rim_axis` labels."""
    return profile[_ANGLES_ON_SCREEN[eye or "OS"]]


def rim_axis(eye: Eye | None) -> list[str]:
    return ["T", "S", "N", "I", "T"] if eye else ["right", "top", "left", "bottom", "right"]
