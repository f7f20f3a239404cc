"""What Pillow reads: PNG, BMP, WebP, JPEG 2000, GIF, PPM, plain TIFF, and the phones' HEIC and AVIF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.miniatures import Turn
from fundus_viewer.photos.photo import CUT_OFF, MAX_PIXELS, PhotoError, check_size, to_rgb

FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "JPEG2000", "GIF", "PPM")
_PNG_BIT_DEPTH = 24  # its place in the file

# By EXIF orientation: what turns the stored picture upright, in this order.
_SWAP_AXES = {5, 6, 7, 8}
_FLIP_ROWS = {3, 4, 7, 8}
_FLIP_COLUMNS = {2, 3, 6, 7}


@contextmanager
def open_image(file: Path | BinaryIO, formats: tuple[str, ...] | None = None) -> Iterator[Image.Image]:
    """Refuse from the header a picture over our limit, or over the one that the program has set for Pillow."""
    try:
        with Image.open(file, formats=formats) as image:
            check_size(*image.size)
            yield image
    except Image.DecompressionBombError as error:
        pillows_limit = 2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)  # up to twice its setting, it only warns
        limit = min(MAX_PIXELS, pillows_limit)
        raise PhotoError(f"the picture is over the limit of {limit / 10**6:g} megapixels") from error


def phone_formats() -> tuple[str, ...]:
    import pi_heif

    pi_heif.register_heif_opener()
    return "AVIF", "HEIF"


def turn_upright(orientation: int) -> Turn:
    return Turn(orientation in _SWAP_AXES, orientation in _FLIP_ROWS, orientation in _FLIP_COLUMNS)


def decode_image(data: bytes, image: Image.Image, is_deep: bool = False) -> Pixels:
    """Pillow keeps only the top byte of deep colour, which ruins 12-bit pictures; OpenCV reads those."""
    is_deep_png = image.format == "PNG" and data[_PNG_BIT_DEPTH] > 8
    if is_deep or is_deep_png or image.format == "PPM":
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        if pixels is None:
            raise PhotoError(CUT_OFF)
        return to_rgb(pixels)
    ImageOps.exif_transpose(image, in_place=True)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return to_rgb(np.asarray(image if image.mode == mode else image.convert(mode)))
