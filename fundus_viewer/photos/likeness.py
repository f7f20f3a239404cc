"""How alike two photos are around the disc: the vessels tell one eye, and the tint one camera."""

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import Tint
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


def tint_of(crop: Pixels) -> Tint:
    unlit = cv2.inRange(crop, np.zeros(3), np.full(3, 10.0))
    *colour, _ = cv2.mean(crop, mask=cv2.bitwise_not(unlit))
    red, green, blue = np.log(np.add(colour, 8)).tolist()  # some cameras have next to no blue
    return round(green - red, 3), round(blue - red, 3)
