"""Reading a four-megapixel photo in each format, beside its library's bare decoding."""

import time
from functools import partial

import cv2
import imagecodecs
import numpy as np
import pydicom
import tifffile
from PIL import Image

from benchmarks.common import scratch_folder, seconds, show
from fundus_viewer.photos.formats.common import phone_formats
from fundus_viewer.photos.reading import read_photo
from harness import photo_files


def by_pillow(path):
    return np.asarray(Image.open(path))


def by_opencv(path):
    return cv2.imread(path, cv2.IMREAD_UNCHANGED)


def by_pydicom(path):
    return pydicom.dcmread(path).pixel_array


def by_imagecodecs(decode):
    return lambda path: decode(pydicom.encaps.get_frame(pydicom.dcmread(path).PixelData, 0))


FILES = {
    **dict.fromkeys(["baseline", "png", "lzw", "webp", "avif", "heic"], by_pillow),
    **dict.fromkeys(["16-bit png", "ppm"], by_opencv),
    **dict.fromkeys(["planar tiff", "float tiff", "imagej tiff"], tifffile.imread),
}
DICOMS = {
    **dict.fromkeys(["rgb", "jpeg", "rle"], by_pydicom),
    "jpeg-ls": by_imagecodecs(imagecodecs.jpegls_decode),
    "lossless jpeg": by_imagecodecs(imagecodecs.jpeg8_decode),
}


def compare(name, path, decode):
    """In the process's CPU time, which counts a decoder's threads and leaves out other programs."""
    ours, bare = (seconds(partial(read, path), 5, time.process_time) for read in (read_photo, decode))
    show(name, f"{1000 * ours:.0f} ms; bare {1000 * bare:.0f} ms")


if __name__ == "__main__":
    phone_formats()
    photo_files.use_picture(cv2.resize(photo_files.PIXELS, (2108, 1898), interpolation=cv2.INTER_CUBIC))
    with scratch_folder() as scratch:
        for kind, decode in FILES.items():
            (path := scratch / "photo").write_bytes(photo_files.FILES[kind]())
            compare("heic, of 0.6 megapixels" if kind == "heic" else kind, path, decode)
        path.write_bytes(photo_files.encoded("GIF"))
        compare("gif", path, lambda path: np.asarray(Image.open(path).convert("RGB")))
        for kind, decode in DICOMS.items():
            compare(f"DICOM, {kind}", photo_files.DICOMS[kind](scratch / "photo"), decode)
