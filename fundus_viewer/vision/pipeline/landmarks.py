"""The fovea, and what it says of the eye."""

import math

import numpy as np

from fundus_viewer.anatomy.outline import Outline, Point, centre_of_mass
from fundus_viewer.vision.pipeline.looking import Look
from fundus_viewer.vision.pipeline.stages import Frame
from fundus_viewer.vision.tracing import sigmoid

LEAST_PEAK = 0.15
REACH = 2  # cells around the peak that place it
NEAREST, FARTHEST = 1.5, 6  # from the disc's centre, in its diameters
EYE_VOTE = 3.0  # a logit


def find_fovea(frame: Frame, seen: Look) -> Point | None:
    """None where it is out of view, or the finder is unsure or has not learned it."""
    if "fovea" not in seen.prediction.maps:
        return None
    belief = sigmoid(seen.prediction.maps["fovea"].mean(axis=0))
    row, column = np.unravel_index(belief.argmax(), belief.shape)
    rows, columns = np.indices(belief.shape)
    is_near = (abs(rows - row) <= REACH) & (abs(columns - column) <= REACH)
    if belief[row, column] < LEAST_PEAK:
        return None
    across, down = centre_of_mass(belief**2 * is_near)
    left, top, width, height = seen.box
    fovea = left + across * width / belief.shape[1], top + down * height / belief.shape[0]
    return fovea if frame.field.clearance(np.array([fovea]))[0] > 0 else None


def fitting(fovea: Point | None, disc: Outline) -> Point | None:
    """The fovea, if it lies at a distance from this disc that eyes have."""
    is_plausible = fovea is not None and NEAREST < math.dist(fovea, disc.centre) / disc.diameter < FARTHEST
    return fovea if is_plausible else None


def vote_for_right_eye(fovea: Point | None, disc: Outline) -> float:
    """The fovea is temporal, which in a right eye's photo is to the left. Above or below the disc, it has no vote."""
    if fovea is None:
        return 0
    to_the_left, down = disc.centre[0] - fovea[0], fovea[1] - disc.centre[1]
    return math.copysign(EYE_VOTE, to_the_left) if abs(to_the_left) > abs(down) else 0
