"""Reading a photo file. The content decides the format; the extension does not."""

import hashlib
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.jpeg import compressed_picture, decode_strictly
from fundus_viewer.photos.miniatures import Turn
from fundus_viewer.photos.photo import CUT_OFF, MAX_PIXELS, Photo, PhotoError, check_size, to_rgb

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000")
LARGE_FILE_BYTES, MAX_FILE_BYTES = 2**25, 2**30
ANALYSIS_SIDE = 960  # a whole field this wide shows the disc in as many pixels as the networks take

_DICOM_PREAMBLE = 128  # bytes
_PNG_BIT_DEPTH = 24  # its place in the file

# By EXIF orientation: what turns the stored picture upright, in this order.
_SWAP_AXES = {5, 6, 7, 8}
_FLIP_ROWS = {3, 4, 7, 8}
_FLIP_COLUMNS = {2, 3, 6, 7}


def read_photo(path: Path, min_side: int | None = None, fingerprint: str = "") -> Photo:
    """Decode a file. With `min_side`, a JPEG is decoded only as large as that longer side needs.

    With `fingerprint`, any other picture raises PhotoReplaced.
    """
    photo = _decode(_read_bytes(path), min_side)
    photo.expect(fingerprint)
    return photo


def is_dicom_file(path: Path) -> bool:
    with path.open("rb") as file:
        return _is_dicom(file.read(_DICOM_PREAMBLE + 4))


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


def _is_dicom(data: bytes) -> bool:
    return data.startswith(b"DICM", _DICOM_PREAMBLE)


def _read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if size > LARGE_FILE_BYTES:
            _check_header(path)
        if size > MAX_FILE_BYTES:
            raise PhotoError("the file is over the limit of 1 GB")
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(error) from error


def _unreadable(error: OSError) -> PhotoError:
    return PhotoError(f"the file cannot be read: {error.strerror}", transient=True)


def _check_header(path: Path) -> None:
    """Refuse what is too large, or no photo, before it takes any memory."""
    with path.open("rb") as file, _failing_alone():
        if is_dicom_file(path):
            from fundus_viewer.photos.dicom import check_dicom

            check_dicom(file)
        else:
            with open_image(file, FORMATS):
                return


@contextmanager
def _failing_alone() -> Iterator[None]:
    """Decoders raise all kinds of errors on broken files."""
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError("the file is no image in a known format, or its header is damaged") from error
    except MemoryError as error:
        raise PhotoError("there is too little memory to decode it", transient=True) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the system's own; decoders raise theirs without a number
            raise _unreadable(error) from error
        raise PhotoError(f"{CUT_OFF} ({error})") from error


def _decode(data: bytes, min_side: int | None) -> Photo:
    if not data:
        raise PhotoError("the file is empty")
    with _failing_alone():
        if _is_dicom(data):
            from fundus_viewer.photos.dicom import decode_dicom

            return _fingerprinted(decode_dicom(data))
        with open_image(io.BytesIO(data), FORMATS) as image:
            if image.format in ("JPEG", "MPO"):
                return _decode_jpeg(data, image, min_side)
            return _fingerprinted(Photo.of(_decode_other(data, image)))


def _fingerprinted(photo: Photo) -> Photo:
    return replace(photo, fingerprint=hashlib.sha256(photo.pixels.data).hexdigest()[:32])


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def _decode_jpeg(data: bytes, image: Image.Image, min_side: int | None) -> Photo:
    orientation = _orientation(image)
    width, height = image.size
    reduction = next((by for by in (8, 4, 2) if min_side and max(width, height) // by >= min_side), 1)
    pixels = decode_strictly(data, math.ceil(width / reduction), math.ceil(height / reduction))
    if pixels is None or image.mode == "CMYK":
        pixels = np.asarray(image.convert("RGB").reduce(reduction))
    if orientation in _SWAP_AXES:
        width, height = height, width
    digest = hashlib.sha256(bytes([orientation]))
    digest.update(compressed_picture(data))
    turn = Turn(orientation in _SWAP_AXES, orientation in _FLIP_ROWS, orientation in _FLIP_COLUMNS)
    upright = np.ascontiguousarray(turn.of_pixels(pixels))
    full = cache(lambda: _decode(data, None)) if reduction > 1 else None
    return Photo(upright, width, height, reduction, digest.hexdigest()[:32], at_full_size=full)


def _decode_other(data: bytes, image: Image.Image) -> Pixels:
    """Pillow keeps only the top byte of deep colour, which ruins 12-bit pictures; OpenCV reads those."""
    deep_tiff = image.format == "TIFF" and np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8
    deep_png = image.format == "PNG" and data[_PNG_BIT_DEPTH] > 8
    if deep_tiff or deep_png:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        if pixels is None:
            raise PhotoError(CUT_OFF)
        return to_rgb(pixels)
    ImageOps.exif_transpose(image, in_place=True)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return to_rgb(np.asarray(image if image.mode == mode else image.convert(mode)))
