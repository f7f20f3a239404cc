"""Aligning two photos of one eye on their vessels."""

from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Box, Floats, Pixels
from fundus_viewer.photos.likeness import vessels
from fundus_viewer.photos.photo import Photo

_SIDE = 256
MIN_CORRELATION, _SURE_CORRELATION = 0.5, 0.75


class Alignment(NamedTuple):
    picture: Pixels
    matrix: Floats  # takes the moving photo's points to the picture's
    correlation: float

    def place(self, points: Floats) -> Floats:
        """Where points of the moving photo lie in the picture."""
        linear, shift = self.matrix[:, :2], self.matrix[:, 2]
        return points @ linear.T + shift


def align(fixed: Photo, fixed_box: Box, moving: Photo, moving_box: Box, side: int) -> Alignment:
    """The moving photo, turned, shifted and scaled to lie on the fixed photo's box.

    The boxes, each placed by its disc, are the first guess, and stay so when the vessels do not match.
    Only these four freedoms are allowed: a freer warp could hide a change of the cup.
    """
    target = vessels(fixed.cut(fixed_box, _SIDE, _SIDE), 13)
    source = vessels(moving.cut(moving_box, _SIDE, _SIDE), 13)
    correlation, warp = _refine(target, source, 0)
    for degrees in (-7, 7, -14, 14):  # the head may have been tilted
        if correlation < _SURE_CORRELATION:
            correlation, warp = max((correlation, warp), _refine(target, source, degrees), key=lambda found: found[0])
    if correlation < MIN_CORRELATION:
        warp = np.eye(2, 3)
    # From pixel indexes of the small pictures to continuous positions in the large ones.
    linear = warp[:, :2]
    shift = (warp[:, 2] + 0.5 - linear @ (0.5, 0.5)) * side / _SIDE
    to_source = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    picture = cv2.warpAffine(
        moving.cut(moving_box, side, side), to_source, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    back, scale = np.linalg.inv(linear), side / moving_box.width
    matrix = np.column_stack([back * scale, -back @ (np.array(moving_box.corner) * scale + shift)])
    return Alignment(np.asarray(picture, np.uint8), matrix, correlation)


def _refine(target: Floats, source: Floats, degrees: float) -> tuple[float, Floats]:
    middle = (_SIDE - 1) / 2
    warp: np.ndarray = cv2.getRotationMatrix2D((middle, middle), degrees, 1).astype(np.float32)
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4
    try:
        for sigma in (4, 1.5):
            blurred = [cv2.GaussianBlur(image, (0, 0), sigma) for image in (target, source)]
            correlation, warp = cv2.findTransformECC(blurred[0], blurred[1], warp, cv2.MOTION_AFFINE, criteria)
    except cv2.error:  # it did not converge
        return 0.0, np.eye(2, 3)
    # Of the affine map, only the turn and the scale are kept.
    a, b = (warp[0, 0] + warp[1, 1]) / 2, (warp[0, 1] - warp[1, 0]) / 2
    similar = np.array([[a, b], [-b, a]])
    shift = warp @ (middle, middle, 1) - similar @ (middle, middle)
    return float(correlation), np.column_stack([similar, shift])
