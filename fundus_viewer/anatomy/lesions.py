"""Findings that a grader has placed on the photo. docs/measurements.md gives the definitions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import shapely
from msgspec import Struct

from fundus_viewer.anatomy.measures import Measurements
from fundus_viewer.anatomy.outline import Floats, Outline, Point, centroid

SPOT_FINDINGS = ("haemorrhage", "notch", "fibre_defect")  # placed with a click
ATROPHY = "atrophy"  # outlined
DEGREES_AN_HOUR = 30
_EACH_DEGREE = np.radians(np.arange(360) + 0.5)
_DIRECTIONS = np.column_stack([np.cos(_EACH_DEGREE), np.sin(_EACH_DEGREE)])


class Lesion(Struct, frozen=True, omit_defaults=True):
    finding: str
    points: tuple[Point, ...]  # one for a spot, or the corners of a patch
    drawn_by: str = ""  # of a patch, once graders' have been put together

    @property
    def is_spot(self) -> bool:
        return len(self.points) == 1

    @property
    def place(self) -> Point:
        return self.points[0]

    @property
    def letter(self) -> str:
        return self.finding[0].upper()


class AtrophySize(NamedTuple):
    area_ratio: float  # over the disc's area
    hours: float


def of_finding(lesions: Iterable[Lesion], finding: str) -> list[Lesion]:
    return [lesion for lesion in lesions if lesion.finding == finding]


def clock_degrees(point: Point, disc: Measurements, stretch: float) -> float:
    """Clockwise from straight above the disc's centroid, as the photo shows it."""
    to_the_right, up = (point[0] - disc.centre_x) / stretch, disc.centre_y - point[1]
    return math.degrees(math.atan2(to_the_right, up)) % 360


def clock_hours(spots: Iterable[Lesion], disc: Measurements, stretch: float) -> list[int]:
    return sorted({round(clock_degrees(spot.place, disc, stretch) / DEGREES_AN_HOUR) or 12 for spot in spots})


def enclosed_by(corners: Sequence[Point]) -> shapely.Geometry:
    """A line that crosses itself encloses each of its loops."""
    return shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)


def patch_at(lesions: Iterable[Lesion], point: Point) -> Lesion | None:
    patches = (lesion for lesion in lesions if not lesion.is_spot)
    return next((patch for patch in patches if enclosed_by(patch.points).covers(shapely.Point(point))), None)


def beyond_disc(patches: Iterable[Lesion], disc: Outline) -> shapely.Geometry:
    """Atrophy ends at the disc's edge, so a patch can be drawn loosely across the disc."""
    return shapely.union_all([enclosed_by(patch.points) for patch in patches]) - shapely.Polygon(disc.points)


def edges_of(patch: Lesion, disc: Outline | None) -> list[Floats]:
    """The closed lines to paint."""
    area = beyond_disc([patch], disc) if disc else enclosed_by(patch.points)
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))]


def atrophy_size(patches: Iterable[Lesion], disc: Outline, stretch: float) -> AtrophySize | None:
    """Of several graders' patches, the mean of what each has drawn."""
    by_grader = defaultdict(list)
    for patch in patches:
        by_grader[patch.drawn_by].append(patch)
    areas = [beyond_disc(of_grader, disc) for of_grader in by_grader.values()]
    if not areas:
        return None
    return AtrophySize(
        area_ratio=fmean(area.area for area in areas) / disc.area,
        hours=fmean(_degrees_covered(area, disc, stretch) for area in areas) / DEGREES_AN_HOUR,
    )


def _degrees_covered(area: shapely.Geometry, disc: Outline, stretch: float) -> int:
    centre = np.array(centroid(disc.points))
    far_ends = centre + 100 * disc.diameter * _DIRECTIONS * (stretch, 1)
    rays = shapely.linestrings([(centre, end) for end in far_ends])
    shapely.prepare(area)
    return int(shapely.intersects(area, rays).sum())
