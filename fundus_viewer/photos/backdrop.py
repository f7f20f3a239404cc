"""Telling a photo from the screen or page around it, which is flat."""

import cv2
import numpy as np

LEAST_SHARE = 0.1  # of what is lit; less may be a burnt-out cup in a crop
LEAST_STEP = 25  # grey levels across a photo's edge; a fundus that fades out has no such edge


def without_backdrop(lit: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """`lit` itself where there is none."""
    red, green, blue = cv2.split(sketch)
    is_warm = (cv2.subtract(red, blue) > 12) & (red >= green)
    backdrop = _flat(green, side=7, tolerance=0)
    if is_warm.mean() > 0.03:  # a grey photo is nearly flat in places too
        backdrop |= _flat(green, side=3, tolerance=4) & ~is_warm
    return _without(lit, backdrop, sketch)


def without_haze(lit: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """A scanned slide's surround is a dim, uneven grey."""
    red, _, blue = cv2.split(sketch)
    is_dim_grey = (red < 0.2 * np.percentile(red[::4, ::4], 90)) & (cv2.absdiff(red, blue) < 8)
    # So is the thin blur around any field, whose sharp edge would let a small pupil's shadow pass for a surround.
    return _without(lit, cv2.morphologyEx(lit & is_dim_grey, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0, sketch)


def _without(lit: np.ndarray, backdrop: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    if np.count_nonzero(backdrop & lit) < LEAST_SHARE * np.count_nonzero(lit):
        return lit
    # What else is left of the backdrop is its edges and its text.
    rest = cv2.morphologyEx(lit & ~backdrop, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    square = np.ones((5, 5), np.uint8)
    edge = (rest > cv2.erode(rest, np.ones((3, 3), np.uint8))) & (cv2.dilate(lit & backdrop, square) > 0)
    steps = cv2.morphologyEx(sketch, cv2.MORPH_GRADIENT, square).max(axis=2)[edge]
    return rest if steps.size and np.median(steps) >= LEAST_STEP else lit


def _flat(grey: np.ndarray, side: int, tolerance: int) -> np.ndarray:
    """The squares of this side in which the level varies by no more."""
    square = np.ones((side, side), np.uint8)
    middles = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square) <= tolerance
    return cv2.dilate(middles.astype(np.uint8), square) > 0
