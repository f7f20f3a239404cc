"""Noticing text that is burned into a picture of the disc. `benchmarks.lettering` counts misses and false alarms.

Lengths are in pixels, for a picture that is 640 wide.
"""

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Pixels

SURROUNDINGS = 43  # twice the widest stroke
LEAST_CONTRAST = 45
FINE_DETAIL, LEAST_SHARPNESS, TIMES_SHARPER = 2.5, 8, 4
LEAST_INK = 60


def shows_lettering(picture: Pixels, visible: np.ndarray) -> bool:
    ink = (_in_foreign_colours(picture) & visible) | _sharper_than_the_photo(picture, visible)
    return bool(np.count_nonzero(ink) >= LEAST_INK)


def _in_foreign_colours(picture: Pixels) -> np.ndarray:
    """A retina's own thin things are vessels, which are a darker red than their surroundings."""
    around = cv2.medianBlur(picture, SURROUNDINGS).astype(np.int16)
    red, green, blue = np.moveaxis(picture.astype(np.int16), 2, 0)
    red_gain, green_gain, blue_gain = np.moveaxis(picture - around, 2, 0)
    is_whiter = blue_gain > LEAST_CONTRAST
    is_yellower = (green_gain > LEAST_CONTRAST) & ((green > 0.9 * red) | (green_gain - blue_gain > LEAST_CONTRAST))
    is_blacker = (red_gain < -LEAST_CONTRAST) & (red < 0.4 * around[..., 0])
    is_greyer = blue_gain - red_gain > 1.3 * LEAST_CONTRAST
    is_redder = (red_gain > 10) & (red_gain - green_gain > 1.3 * LEAST_CONTRAST)
    is_pure_red = (red > 220) & (np.maximum(green, blue) < 40) & (red_gain - green_gain > LEAST_CONTRAST)
    return is_whiter | is_yellower | is_blacker | is_greyer | is_redder | is_pure_red


def _sharper_than_the_photo(picture: Pixels, visible: np.ndarray) -> np.ndarray:
    """JPEG washes the colour out of thin strokes, but no camera's optics have blurred them."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    sharpness = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), FINE_DETAIL))
    clear_of_the_edge = cv2.erode(visible.astype(np.uint8), np.ones((15, 15), np.uint8)) > 0
    usual = np.percentile(sharpness[clear_of_the_edge], 95) if clear_of_the_edge.any() else 0
    return clear_of_the_edge & (sharpness > max(LEAST_SHARPNESS, TIMES_SHARPER * usual))
