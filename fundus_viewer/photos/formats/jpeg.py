"""Decoding JPEG data strictly, and finding the picture among its metadata."""

import math
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import ExifTags, Image

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.formats.common import turn_upright
from fundus_viewer.photos.photo import CUT_OFF, Photo, PhotoError, check_size, digest_of

_START_OF_IMAGE, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
_START_OF_SCAN, _PADDING = 0xDA, (0x00, 0xFF)
_WITHOUT_SEGMENT = {0x01, *range(0xD0, 0xD9)}
_PROGRESSIVE, _LOSSLESS = {0xC2, 0xC6, 0xCA, 0xCE}, {0xC3, 0xC7, 0xCB, 0xCF}  # markers that start such a frame
# libjpeg tells its faults apart in words only.
_SIGNS_OF_LOST_DATA = ("premature end", "bad huffman", "instead of rst")


class _Header(NamedTuple):
    markers: set[int]
    end: int  # where the first scan starts


def decode_jpeg(data: bytes, image: Image.Image, min_side: int | None) -> Photo:
    """With `min_side`, only as large as that longer side needs."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    orientation = orientation if orientation in range(1, 9) else 1
    width, height = image.size
    reduction = next((by for by in _reductions(data) if min_side and max(width, height) // by >= min_side), 1)
    pixels = _decode_strictly(data, reduction)
    if pixels is None or image.mode == "CMYK":
        pixels = np.asarray(image.convert("RGB").reduce(reduction))
    turn = turn_upright(orientation)
    if turn.swaps_axes:
        width, height = height, width
    fingerprint = digest_of(bytes([orientation]), _compressed_picture(data))
    return Photo(np.ascontiguousarray(turn.of_pixels(pixels)), width, height, reduction, fingerprint)


def whole_jpeg(jpeg: bytes) -> bytes:
    """For a decoder that would fill in what is missing without a word."""
    jpeg = with_end_marker(jpeg)
    _decode_strictly(jpeg, max(_reductions(jpeg)))
    return jpeg


def with_end_marker(jpeg: bytes) -> bytes:
    """Some writers leave it out. A progressive picture, though, could then have lost its finer scans unnoticed."""
    header = _header(jpeg)
    if jpeg.find(_END_OF_IMAGE, header.end) >= 0:
        return jpeg
    mended = jpeg.removesuffix(b"\0") + _END_OF_IMAGE  # DICOM pads to an even length
    if header.markers & _PROGRESSIVE or _decode_strictly(mended, max(_reductions(mended))) is None:
        raise PhotoError(CUT_OFF)
    return mended


def _reductions(jpeg: bytes) -> tuple[int, ...]:
    """libjpeg decodes a lossless picture at full size whatever it is asked, past the end of simplejpeg's buffer."""
    return (1,) if _header(jpeg).markers & _LOSSLESS else (8, 4, 2, 1)


def _decode_strictly(data: bytes, reduction: int) -> Pixels | None:
    """Left to itself, libjpeg fills what is missing with grey.

    None means a harmless oddity, such as padding between markers, which a lenient decoder reads correctly.
    """
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data, strict=False)
        check_size(width, height)
        least = {"min_width": math.ceil(width / reduction), "min_height": math.ceil(height / reduction)}
        is_lossless_grey = colours == "Gray" and _reductions(data) == (1,)  # which it cannot turn into RGB
        pixels = simplejpeg.decode_jpeg(data, "GRAY" if is_lossless_grey else "RGB", strict=True, **least)
        return pixels.repeat(3, axis=2) if is_lossless_grey else pixels
    except (ValueError, KeyError) as error:
        if any(sign in str(error).lower() for sign in _SIGNS_OF_LOST_DATA):
            raise PhotoError(CUT_OFF) from error
        return None


def _compressed_picture(jpeg: bytes) -> memoryview:
    """The bytes from the first scan to the end marker. Unlike pixels, they do not depend on the decoder."""
    start = _header(jpeg).end
    return memoryview(jpeg)[start : jpeg.find(_END_OF_IMAGE, start)]


def _header(jpeg: bytes) -> _Header:
    markers, at = set(), jpeg.index(b"\xff", len(_START_OF_IMAGE))
    while (marker := jpeg[at + 1]) != _START_OF_SCAN:
        markers.add(marker)
        if marker in _PADDING:
            at += 1
        elif marker in _WITHOUT_SEGMENT:
            at += 2
        else:
            at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])  # the marker, then a segment that starts with its length
        at = jpeg.index(b"\xff", at)
    return _Header(markers, at)
