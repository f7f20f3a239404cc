"""Masks that are pictures or arrays."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ImageOps

from fundus_viewer.photos.formats.common import open_image
from fundus_viewer.photos.formats.signatures import HEAD_BYTES, format_of
from fundus_viewer.photos.masks import MaskError
from fundus_viewer.photos.photo import check_size

MAX_PLANES = 4


def read_planes(path: Path) -> np.ndarray:
    """Rows, columns and channels."""
    if path.suffix.lower() == ".npy":
        return _checked(_of_array(np.load(path, mmap_mode="r", allow_pickle=False)))
    with path.open("rb") as file:
        is_tiff = format_of(file.read(HEAD_BYTES)) == "tiff"
        file.seek(0)
        if not is_tiff:
            return picture_planes(file)
        from fundus_viewer.photos.formats import tiff

        return _checked(tiff.read_planes(file))


def picture_planes(file: BinaryIO) -> np.ndarray:
    with open_image(file) as image:
        ImageOps.exif_transpose(image, in_place=True)
        # A palette may give two labels one colour. With more labels than a mask has, only the colours mean anything.
        has_labels = image.mode == "P" and image.getcolors(3) is not None
        if has_labels or (image.mode not in ("P", "CMYK") and not image.has_transparency_data):
            return _checked(np.atleast_3d(np.asarray(image)))
        return np.asarray(image.convert("RGBA").convert("RGBa"))  # what is transparent has no colour


def _of_array(array: np.ndarray) -> np.ndarray:
    """A network's output has its channels first."""
    array = np.atleast_3d(array.squeeze())
    if array.dtype.kind not in "biuf" or array.ndim != 3 or min(array.shape[0], array.shape[2]) > MAX_PLANES:
        raise MaskError(f"an array of {array.dtype} in the shape {array.shape} is no mask of one photo")
    planes = np.moveaxis(array, 0, -1) if array.shape[2] > MAX_PLANES else array
    check_size(*planes.shape[1::-1])
    return planes


def _checked(planes: np.ndarray) -> np.ndarray:
    if not planes.size or (planes.dtype.kind == "f" and np.isinf(planes).any()):
        raise MaskError("it holds no picture of numbers")
    if planes.dtype.kind == "f":
        return np.nan_to_num(planes).astype(np.float32)  # ImageJ leaves the background as NaN
    return planes.astype(np.uint8) if planes.dtype.kind == "b" else planes
