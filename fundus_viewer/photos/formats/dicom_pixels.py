"""A DICOM file's pixels, in any transfer syntax and whatever its colour tag says."""

import io
from dataclasses import replace

import numpy as np
import pydicom
from PIL import Image
from pydicom import encaps, uid
from pydicom.pixels.processing import apply_color_lut, convert_color_space
from pydicom.pixels.utils import pixel_array

from fundus_viewer.photos.formats.jpeg import whole_jpeg
from fundus_viewer.photos.photo import Photo, PhotoError, check_size, fingerprinted, to_rgb

# Left to itself, pydicom takes whichever is installed, and they differ in the last bit.
_PLUGINS = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGExtended12Bit: "pillow",
    uid.JPEG2000Lossless: "pillow",
    uid.JPEG2000: "pillow",
    uid.RLELossless: "pydicom",
}
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_LS = (uid.JPEGLSLossless, uid.JPEGLSNearLossless)
_HIGH_THROUGHPUT = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
_BY_IMAGECODECS = (*_LOSSLESS_JPEG, *_JPEG_LS, *_HIGH_THROUGHPUT)
_CODING_STYLE, _TRANSFORM_FLAG = b"\xff\x52", 8  # a marker of JPEG 2000, and a byte's place after it


def decode_pixels(dataset: pydicom.Dataset) -> Photo:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax not in (*_PLUGINS, *_BY_IMAGECODECS):
        raise PhotoError(f"the DICOM file's compression ({syntax.name}) is not read; export it uncompressed")
    is_beyond_pillow = _PLUGINS.get(syntax) == "pillow" and _is_deep(dataset)
    if syntax in _BY_IMAGECODECS or is_beyond_pillow:
        photo = _photo(dataset, _by_imagecodecs(dataset))
    elif syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        photo = _from_lossy_jpeg(dataset)
    elif syntax in (uid.JPEG2000Lossless, uid.JPEG2000):
        photo = _from_jpeg_2000(dataset)
    else:
        photo = _photo(dataset, pixel_array(dataset, decoding_plugin=_PLUGINS.get(syntax, "")))
    if dataset.PhotometricInterpretation == "MONOCHROME1":  # its lowest value is white
        return replace(photo, pixels=255 - photo.pixels)
    return photo


def _is_deep(dataset: pydicom.Dataset) -> bool:
    """Of more than eight bits, Pillow reads only grey JPEG 2000."""
    is_grey_jpeg_2000 = dataset.SamplesPerPixel == 1 and dataset.file_meta.TransferSyntaxUID != uid.JPEGExtended12Bit
    return dataset.BitsStored > 8 and not is_grey_jpeg_2000


def _photo(dataset: pydicom.Dataset, pixels: np.ndarray) -> Photo:
    if pixels.shape[:2] != (dataset.Rows, dataset.Columns):
        raise PhotoError("the DICOM header gives another size than its picture has")
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    return fingerprinted(Photo.of(to_rgb(pixels)))


def _frame(dataset: pydicom.Dataset) -> bytes:
    return encaps.get_frame(dataset.PixelData, 0, number_of_frames=1)


def _from_lossy_jpeg(dataset: pydicom.Dataset) -> Photo:
    frame = whole_jpeg(_frame(dataset))
    dataset.PixelData = encaps.encapsulate([frame])
    dataset.PlanarConfiguration = 0  # the JPEG data has its own, whatever the tag says
    with Image.open(io.BytesIO(frame), formats=("JPEG",)) as image:
        components = bytes(name for name, *_ in image.layer)  # type: ignore[attr-defined]
        if components == b"RGB" and "adobe_transform" not in image.info:  # pydicom cannot decode these
            return _photo(dataset, np.asarray(image))
        by_the_tag = _photo(dataset, pixel_array(dataset, decoding_plugin="pillow"))
        if not _overrules(image, dataset.PhotometricInterpretation):
            return by_the_tag
        # The fingerprint stays the one that studies have stored.
        return replace(by_the_tag, pixels=np.asarray(image.convert("RGB")))


def _from_jpeg_2000(dataset: pydicom.Dataset) -> Photo:
    """Where the data has a colour transform of its own, the decoder gives RGB."""
    frame = _frame(dataset)
    has_transform = frame[frame.index(_CODING_STYLE) + _TRANSFORM_FLAG]
    return _photo(dataset, pixel_array(dataset, decoding_plugin="pillow", as_rgb=not has_transform))


def _overrules(jpeg: Image.Image, colour_tag: str) -> bool:
    """Whether the JPEG data settles its colours in a way that pydicom, going by the tag, would miss.

    PS3.5 section 8.2.1 lets the tag decide, but archives relabel files without decoding them.
    """
    _, across, down, _ = jpeg.layer[0]  # type: ignore[attr-defined]  # the first component's sampling
    is_ycbcr = "jfif" in jpeg.info or across * down > 1
    return "adobe_transform" in jpeg.info or (colour_tag == "RGB" and is_ycbcr)


def _by_imagecodecs(dataset: pydicom.Dataset) -> np.ndarray:
    import imagecodecs

    frame, syntax = _frame(dataset), dataset.file_meta.TransferSyntaxUID
    if syntax in _JPEG_LS:
        height, width, *_ = imagecodecs.jpegls_info(frame)["shape"]
        check_size(width, height)
        return _as_tagged(dataset, imagecodecs.jpegls_decode(frame))
    if syntax not in (*_LOSSLESS_JPEG, uid.JPEGExtended12Bit):
        return imagecodecs.jpeg2k_decode(frame)
    if syntax == uid.JPEGExtended12Bit or dataset.SamplesPerPixel == 1:
        return imagecodecs.jpeg8_decode(whole_jpeg(frame))
    samples = imagecodecs.jpeg8_decode(whole_jpeg(frame), colorspace="RGB", outcolorspace="RGB")  # as they are stored
    return _as_tagged(dataset, samples)


def _as_tagged(dataset: pydicom.Dataset, samples: np.ndarray) -> np.ndarray:
    """Lossless JPEG and JPEG-LS state no colours of their own."""
    return convert_color_space(samples, "YBR_FULL", "RGB") if "YBR" in dataset.PhotometricInterpretation else samples
