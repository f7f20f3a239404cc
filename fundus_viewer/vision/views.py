"""What a network sees of a photo. Training and analysis both come through here."""

import math

import numpy as np

from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.model_file import NetworkSpec

SAME_SHAPE = 0.04  # shapes that differ by less move a disc's ovality by under 0.03


def view_box(spec: NetworkSpec, region: Box, field: Box, disc: Box | None, stretch: float = 1.0) -> Box:
    """The box to cut. It is as stretched as the photo, so that resampling it undoes the stretch."""
    aspect = stretch * spec.width / spec.height
    if spec.view == "photo":
        # Resizing squeezes the disc by the photo's shape, so another shape would pass for a tilt.
        shape = region.width / region.height / stretch
        if spec.photo_shape is None or math.isclose(shape, spec.photo_shape, rel_tol=SAME_SHAPE):
            return region
        return _holding(field, stretch * spec.photo_shape)
    if spec.view == "field":
        # A square view holds the whole field; Cho et al.'s oblong keeps the height and crops or pads the sides.
        if spec.width == spec.height:
            return _holding(field, aspect)
        return Box.around(field.centre, field.height * aspect, field.height)
    assert disc is not None
    height = spec.margin * max(disc.height, disc.width / stretch)
    return Box.around(disc.centre, height * aspect, height)


def _holding(field: Box, aspect: float) -> Box:
    height = max(field.height, field.width / aspect)
    return Box.around(field.centre, height * aspect, height)


def enhance(spec: NetworkSpec, pixels: Pixels) -> Pixels:
    if spec.preprocessing != "clahe":
        return pixels
    from skimage.exposure import equalize_adapthist

    return np.asarray(equalize_adapthist(pixels) * 255, np.uint8)


def view(spec: NetworkSpec, photo: Photo, box: Box) -> Pixels:
    return enhance(spec, photo.cut(box, spec.width, spec.height))
