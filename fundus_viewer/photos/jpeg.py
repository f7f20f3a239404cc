"""Decoding JPEG data strictly, and finding the picture among its metadata."""

import simplejpeg

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.photo import CUT_OFF, PhotoError


def decode_strictly(data: bytes, width: int, height: int) -> Pixels | None:
    """The pixels at the smallest scale that has this size. Left to itself, libjpeg fills what is missing with grey.

    None means a harmless oddity, such as padding between markers, which a lenient decoder reads correctly.
    """
    try:
        return simplejpeg.decode_jpeg(data, min_width=width, min_height=height, strict=True)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in ("premature end", "bad huffman", "instead of rst")):
            raise PhotoError(CUT_OFF) from error
        return None


def compressed_picture(jpeg: bytes) -> memoryview:
    """The bytes from the first scan to the end marker. Unlike pixels, they do not depend on the decoder."""
    at = 2
    while (at := jpeg.index(b"\xff", at)) and jpeg[at + 1] != 0xDA:
        at += 1 if jpeg[at + 1] in (0x00, 0xFF) else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return memoryview(jpeg)[at : jpeg.find(b"\xff\xd9", at)]
