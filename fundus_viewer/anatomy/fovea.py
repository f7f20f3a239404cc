"""What follows from where the fovea lies. docs/measurements.md gives the definitions."""

import math
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.anatomy.measures import DiscSize, Measurements, disc_size, torsion
from fundus_viewer.anatomy.outline import Point

USUAL_DISTANCE_MM = 4.76  # from the disc's centre to the fovea; Jonas et al., PLoS One 2015


class FoveaAxis(NamedTuple):
    """From the disc's centroid to the fovea, with any stretch undone."""

    length: float  # in rows of the photo
    disc_ratio: float  # the disc's height over that
    angle: float | None  # degrees; positive where the fovea lies lower
    torsion: float | None

    @property
    def disc_size(self) -> DiscSize:
        return disc_size(self.disc_ratio * USUAL_DISTANCE_MM)


def fovea_axis(disc: Measurements, fovea: Point, stretch: float, eye: Eye | None) -> FoveaAxis | None:
    """None where a grader's disc has come to lie on the fovea. The angles need the eye, and the fovea temporal."""
    to_the_right, down = (fovea[0] - disc.centre_x) / stretch, fovea[1] - disc.centre_y
    length = math.hypot(to_the_right, down)
    if length < disc.disc_height:
        return None
    temporal = to_the_right if eye == "OS" else -to_the_right
    from_vertical = torsion(disc, eye)
    if from_vertical is None or temporal <= 0:
        return FoveaAxis(length, disc.disc_height / length, None, None)
    angle = math.degrees(math.atan2(down, temporal))
    return FoveaAxis(length, disc.disc_height / length, angle, math.remainder(from_vertical - angle, 180))
