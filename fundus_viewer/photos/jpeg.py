"""Decoding JPEG data strictly, and finding the picture among its metadata."""

import simplejpeg

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.photo import CUT_OFF, PhotoError

_START_OF_IMAGE, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
_START_OF_SCAN, _PADDING = 0xDA, (0x00, 0xFF)
# libjpeg tells its faults apart in words only.
_SIGNS_OF_LOST_DATA = ("premature end", "bad huffman", "instead of rst")


def decode_strictly(data: bytes, width: int, height: int) -> Pixels | None:
    """The pixels at the smallest scale that has this size. Left to itself, libjpeg fills what is missing with grey.

    None means a harmless oddity, such as padding between markers, which a lenient decoder reads correctly.
    """
    try:
        return simplejpeg.decode_jpeg(data, min_width=width, min_height=height, strict=True)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _SIGNS_OF_LOST_DATA):
            raise PhotoError(CUT_OFF) from error
        return None


def compressed_picture(jpeg: bytes) -> memoryview:
    """The bytes from the first scan to the end marker. Unlike pixels, they do not depend on the decoder."""
    at = jpeg.index(b"\xff", len(_START_OF_IMAGE))
    while (marker := jpeg[at + 1]) != _START_OF_SCAN:
        if marker in _PADDING:
            at += 1
        else:
            at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])  # the marker, then a segment that starts with its length
        at = jpeg.index(b"\xff", at)
    return memoryview(jpeg)[at : jpeg.find(_END_OF_IMAGE, at)]
