"""The sample as cameras, archives and programs write it."""

import io
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.pixels import convert_color_space

from harness.samples import retina, save_dicom

T = Image.Transpose
STORED_AS = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}
PIXELS = retina()[40:-40]


def use_picture(pixels):
    """For a benchmark that wants its files of another size."""
    global PIXELS
    PIXELS = np.ascontiguousarray(pixels)


def encoded(format, mode="RGB", orientation=None, **options):
    image, file = Image.fromarray(PIXELS), io.BytesIO()
    image = image.quantize(dither=Image.Dither.NONE) if mode == "P" else image.convert(mode)
    if orientation:
        image, options["exif"] = image.transpose(STORED_AS[orientation]), Image.Exif()
        options["exif"][0x0112] = orientation
    image.save(file, format, **({"quality": 95} if format in ("JPEG", "WEBP") else {}), **options)
    return file.getvalue()


def deep(extension, factor):
    return cv2.imencode(extension, PIXELS[..., ::-1].astype(np.uint16) * factor)[1].tobytes()


def padded_jpeg():
    jpeg = encoded("JPEG")
    at = jpeg.index(b"\xff\xda")
    return jpeg[:at] + b"\0\0" + jpeg[at:] + b"a trailer"


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def with_adobe_marker(jpeg):
    """Its last byte says YCbCr."""
    return jpeg[:2] + b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\x01" + jpeg[2:]


def without_jfif(jpeg):
    return jpeg[:2] + jpeg[20:]


def lossless_jpeg(pixels=None, **options):
    pixels = PIXELS if pixels is None else pixels
    return imagecodecs.jpeg8_encode(pixels, lossless=True, colorspace="RGB", outcolorspace="RGB", **options)


def compressed(path, syntax):
    dataset = pydicom.dcmread(save_dicom(path, PIXELS))
    dataset.compress(syntax)
    dataset.save_as(path)
    return path


def without_preamble(path, is_bare=False):
    content = save_dicom(path, PIXELS, uid.ImplicitVRLittleEndian).read_bytes()
    path.write_bytes(content[content.index(b"\x08\0\x05\0") if is_bare else 132 :])
    return path


def in_functional_groups(path):
    measures, group = pydicom.Dataset(), pydicom.Dataset()
    measures.PixelSpacing, group.PixelMeasuresSequence = [0.015, 0.015], [measures]
    return save_dicom(path, PIXELS, PixelSpacing=None, SharedFunctionalGroupsSequence=[group])


def holding(syntax, colour, make_frame, **tags):
    return lambda path: save_dicom(path, PIXELS, syntax, colour, make_frame(), **tags)


def planes():
    return np.moveaxis(PIXELS, 2, 0)


FILES = {
    "baseline": lambda: encoded("JPEG"),
    "no end marker": lambda: encoded("JPEG")[:-2],
    "lossless jpeg": lossless_jpeg,
    "png": lambda: encoded("PNG"),
    "planar tiff": lambda: tiff(planes().astype(np.uint16) * 257, photometric="rgb", planarconfig="separate"),
    "planar 8-bit tiff": lambda: tiff(planes(), photometric="rgb", planarconfig="separate", compression="zlib"),
    "float tiff": lambda: tiff(PIXELS.astype(np.float32) / 255, photometric="rgb"),
    "float tiff from -1": lambda: tiff(PIXELS.astype(np.float32) / 127.5 - 1, photometric="rgb"),
    "jpeg 2000 tiff": lambda: tiff(PIXELS, photometric="rgb", compression="jpeg2000"),
    "imagej tiff": lambda: tiff(planes(), imagej=True, metadata={"axes": "CYX", "mode": "composite"}),
    "ppm": lambda: encoded("PPM"),
    "16-bit ppm": lambda: deep(".ppm", 257),
    "avif": lambda: encoded("AVIF", quality=90, speed=10),
    "heic": (Path(__file__).parent / "retina.heic").read_bytes,  # we depend on no encoder
    "progressive": lambda: encoded("JPEG", progressive=True),
    "cmyk": lambda: encoded("JPEG", "CMYK"),
    "padded": padded_jpeg,
    **{f"exif {n}": lambda n=n: encoded("JPEG", orientation=n) for n in STORED_AS},
    "turned png": lambda: encoded("PNG", orientation=6),
    "turned tiff": lambda: encoded("TIFF", orientation=8),
    "alpha": lambda: encoded("PNG", "RGBA"),
    "16-bit png": lambda: deep(".png", 257),
    "16-bit tiff": lambda: deep(".tif", 257),
    "12-bit tiff": lambda: deep(".tif", 16),
    "lzw": lambda: encoded("TIFF", compression="tiff_lzw"),
    "bmp": lambda: encoded("BMP"),
    "webp": lambda: encoded("WEBP"),
    "jpeg 2000": lambda: encoded("JPEG2000"),
}
DEEP = {"BitsAllocated": 16, "BitsStored": 12, "HighBit": 11}
DICOMS = {
    "lossless jpeg": holding(uid.JPEGLosslessSV1, "RGB", lossless_jpeg),
    "lossless jpeg in ybr": holding(
        uid.JPEGLosslessSV1, "YBR_FULL", lambda: lossless_jpeg(convert_color_space(PIXELS, "RGB", "YBR_FULL"))
    ),
    "12-bit lossless jpeg": holding(
        uid.JPEGLosslessSV1, "RGB", lambda: lossless_jpeg(PIXELS.astype(np.uint16) * 16, bitspersample=12), **DEEP
    ),
    "12-bit jpeg 2000": holding(
        uid.JPEG2000Lossless,
        "RGB",
        lambda: imagecodecs.jpeg2k_encode(PIXELS.astype(np.uint16) * 16, codecformat="j2k", bitspersample=12),
        **DEEP,
    ),
    "jpeg tagged as planar": holding(uid.JPEGBaseline8Bit, "YBR_FULL_422", FILES["baseline"], PlanarConfiguration=1),
    "jpeg 2000 tagged as ybr": holding(
        uid.JPEG2000Lossless, "YBR_FULL", lambda: encoded("JPEG2000", no_jp2=True, mct=1)
    ),
    "jpeg-ls": holding(uid.JPEGLSLossless, "RGB", lambda: imagecodecs.jpegls_encode(PIXELS)),
    "jpeg-ls in planes": holding(uid.JPEGLSLossless, "RGB", lambda: imagecodecs.jpegls_encode(planes(), planar=True)),
    "near-lossless jpeg-ls in ybr": holding(
        uid.JPEGLSNearLossless,
        "YBR_FULL",
        lambda: imagecodecs.jpegls_encode(convert_color_space(PIXELS, "RGB", "YBR_FULL"), level=1),
    ),
    "rle": lambda path: compressed(path, uid.RLELossless),
    "no preamble": without_preamble,
    "bare data set": lambda path: without_preamble(path, is_bare=True),
    "spacing in functional groups": in_functional_groups,
    "no end marker": holding(uid.JPEGBaseline8Bit, "YBR_FULL_422", FILES["no end marker"]),
    "adobe marker": holding(uid.JPEGBaseline8Bit, "YBR_FULL_422", lambda: with_adobe_marker(encoded("JPEG"))),
    "ybr tagged as rgb": holding(uid.JPEGBaseline8Bit, "RGB", lambda: without_jfif(encoded("JPEG"))),
    "jfif tagged as rgb": holding(uid.JPEGBaseline8Bit, "RGB", lambda: encoded("JPEG", subsampling=0)),
    "rgb tagged as ybr": holding(
        uid.JPEGBaseline8Bit, "YBR_FULL", lambda: encoded("JPEG", keep_rgb=True, subsampling=0)
    ),
    "rgb": lambda path: save_dicom(path, PIXELS),
    "implicit capture": lambda path: save_dicom(
        path, PIXELS, uid.ImplicitVRLittleEndian, SOPClassUID=uid.SecondaryCaptureImageStorage
    ),
    "ybr": lambda path: save_dicom(path, convert_color_space(PIXELS, "RGB", "YBR_FULL"), colour="YBR_FULL"),
    "jpeg": lambda path: save_dicom(path, PIXELS, uid.JPEGBaseline8Bit, "YBR_FULL_422", encoded("JPEG")),
    "jpeg 2000": lambda path: save_dicom(
        path, PIXELS, uid.JPEG2000Lossless, "YBR_RCT", encoded("JPEG2000", no_jp2=True, mct=1)
    ),
}
