"""TIFF as cameras, ImageJ and scripts write it."""

import io
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import tifffile

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.photos.formats.common import decode_image, open_image, turn_upright
from fundus_viewer.photos.photo import Photo, PhotoError, check_size, fingerprinted, to_rgb

MAX_PAGES = 100  # further ones are not looked at
LARGEST_THUMBNAIL = 320  # pixels wide
_BEYOND_PILLOW = tifffile.COMPRESSION.JPEG2000, tifffile.COMPRESSION.WEBP, tifffile.COMPRESSION.JPEGXL
_ORIENTATION = 274  # the tag


def check_tiff(file: BinaryIO) -> None:
    with tifffile.TiffFile(file) as tiff:
        _check(tiff)


def decode_tiff(data: bytes) -> Photo:
    """Of several photos, the first."""
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        _check(tiff)
        page, *others = _photos_in(tiff)
        is_composite = page.samplesperpixel == 1 and tiff.series[0].axes == "CYX" and tiff.series[0].shape[0] == 3
        has_more = len(others) > 2 if is_composite else bool(others) or tiff.series[0].size > page.size
        photo = fingerprinted(Photo.of(_pixels(page, data), has_more))
        if not is_composite:
            return photo
        # ImageJ and OME keep each colour on a page. Studies know such a file by its first.
        return replace(photo, pixels=_as_rgb(np.dstack(list(tiff.series[0].asarray()))))


def read_planes(file: BinaryIO) -> np.ndarray:
    """A mask's samples, channels and pages alike, along the last axis."""
    with tifffile.TiffFile(file) as tiff:
        _check(tiff)
        alike = [page for page in _pages(tiff) if page.shape == tiff.pages.first.shape]
        if len(alike) * tiff.pages.first.samplesperpixel > 4:
            raise PhotoError("it holds more than four planes")
        return np.dstack(list(map(_samples, alike)))


def _check(tiff: tifffile.TiffFile) -> None:
    page = tiff.pages.first
    check_size(page.imagewidth, page.imagelength)
    if page.samplesperpixel > 4 or page.imagedepth > 1:
        raise PhotoError("the TIFF file holds a volume or more than four channels, not one photo")


def _pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    return [page.aspage() for page in tiff.pages[:MAX_PAGES]]


def _photos_in(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Thumbnails and a pyramid's smaller levels are none."""
    pages = _pages(tiff)
    thumbnails_up_to = min(LARGEST_THUMBNAIL, max(page.imagewidth for page in pages) - 1)
    photos = [page for page in pages if page.imagewidth > thumbnails_up_to and not page.is_reduced] or pages
    check_size(photos[0].imagewidth, photos[0].imagelength)
    return photos


def _pixels(page: tifffile.TiffPage, data: bytes) -> Pixels:
    """Pillow knows palettes, CMYK and YCbCr; tifffile knows more layouts and compressions."""
    is_planar = page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    is_plain = page.sampleformat == tifffile.SAMPLEFORMAT.UINT and (page.bitspersample <= 8 or not is_planar)
    if page.index == 0 and is_plain and page.compression not in _BEYOND_PILLOW:
        with open_image(io.BytesIO(data), ("TIFF",)) as image:
            return decode_image(data, image, is_deep=page.bitspersample > 8)
    if page.photometric not in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK):
        raise PhotoError("this TIFF's kind of colours is not read; save it as RGB")
    return _as_rgb(_samples(page))


def _samples(page: tifffile.TiffPage) -> np.ndarray:
    """Upright, with the samples last."""
    samples = np.moveaxis(page.asarray(), 0, -1) if page.axes == "SYX" else page.asarray()
    return turn_upright(page.tags.valueof(_ORIENTATION, 1)).of_pixels(samples)


def _as_rgb(samples: np.ndarray) -> Pixels:
    if samples.dtype.kind == "f":  # ImageJ leaves a surround as NaN, and networks' inputs start below zero
        samples = np.nan_to_num(samples - min(np.nanmin(samples), 0))
    return to_rgb(np.ascontiguousarray(samples))
