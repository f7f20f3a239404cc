"""What a network sees of a photo. Training and analysis both come through here."""

import numpy as np

from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.model_file import NetworkSpec


def view_box(spec: NetworkSpec, region: Box, field: Box, disc: Box | None, stretch: float = 1.0) -> Box:
    """The box to cut. It is as stretched as the photo, so that resampling it undoes the stretch."""
    aspect = stretch * spec.width / spec.height
    if spec.view == "photo":
        return region
    if spec.view == "field":
        # A square view holds the whole field; Cho et al.'s oblong keeps the height and crops or pads the sides.
        height = max(field.height, field.width / aspect) if spec.width == spec.height else field.height
        return Box.around(field.centre, height * aspect, height)
    assert disc is not None
    height = spec.margin * max(disc.height, disc.width / stretch)
    return Box.around(disc.centre, height * aspect, height)


def enhance(spec: NetworkSpec, pixels: Pixels) -> Pixels:
    if spec.preprocessing != "clahe":
        return pixels
    from skimage.exposure import equalize_adapthist

    return np.asarray(equalize_adapthist(pixels) * 255, np.uint8)


def view(spec: NetworkSpec, photo: Photo, box: Box) -> Pixels:
    return enhance(spec, photo.cut(box, spec.width, spec.height))
