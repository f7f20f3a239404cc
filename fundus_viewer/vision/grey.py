"""Grey and red-free pictures, which may be tinted green or carry a coloured label."""

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Pixels

GREEN = 1
LABEL_CHROMA = 40  # levels between a pixel's strongest and weakest channel


def label_in(picture: Pixels) -> Pixels:
    """A mask. In a tinted picture, colour tells nothing, and it is empty."""
    chroma = np.ptp(picture, axis=2)
    is_tinted = np.median(chroma) > LABEL_CHROMA / 4
    return ((chroma > LABEL_CHROMA) & ~is_tinted).astype(np.uint8)


def as_plain_grey(picture: Pixels) -> Pixels:
    """A label is painted over, since it would pass for the palest part of a disc."""
    green, label = np.ascontiguousarray(picture[..., GREEN]), label_in(picture)
    if label.any():
        green = np.asarray(cv2.inpaint(green, cv2.dilate(label, np.ones((5, 5), np.uint8)), 3, cv2.INPAINT_TELEA))
    return np.dstack([green] * 3)
