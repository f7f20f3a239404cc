"""Telling whether two photos show the same eye, by the vessels around the disc."""

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Box, Floats, Outline, Pixels
from fundus_viewer.photos.photo import Photo

SAME_EYE = 0.65  # the correlation of two patterns from which they count as one eye


def vessels(pixels: Pixels, widest: int) -> Floats:
    """How much darker than its surroundings each pixel is, for lines up to `widest` pixels across."""
    red, green, _ = cv2.split(pixels.astype(np.float32))
    window = np.ones((widest, widest), np.uint8)
    # The field's edge is the same in every photo, so it must not count.
    lit = cv2.erode((red > 0.3 * np.median(red)).astype(np.uint8), window)
    return np.asarray(cv2.morphologyEx(np.log(green + 10), cv2.MORPH_BLACKHAT, window) * lit, np.float32)


def vessel_pattern(photo: Photo, disc: Outline | None) -> Floats:
    """A small unit-length picture of the vessels; the product of two is their correlation."""
    box = Box.around(disc.box.centre, 1.5 * disc.diameter, 1.5 * disc.diameter) if disc else photo.box
    pattern = cv2.resize(vessels(photo.cut(box, 64, 64), 7), (32, 32), interpolation=cv2.INTER_AREA)
    pattern = cv2.GaussianBlur(pattern, (0, 0), 0.7) - cv2.GaussianBlur(pattern, (0, 0), 3)
    return np.asarray(pattern / max(float(np.linalg.norm(pattern)), 1e-6), np.float32)
