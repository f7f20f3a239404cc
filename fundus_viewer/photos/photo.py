"""A decoded photo, and cutting a box out of it."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import msgspec
import numpy as np

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.errors import FundusError

MAX_PIXELS = 150_000_000
CUT_OFF = "the file is cut off or damaged"


class PhotoError(FundusError):
    """A file that yields no photo. `transient` marks a read error that is worth another try."""

    def __init__(self, cause: str, *, transient: bool = False) -> None:
        super().__init__(cause)
        self.transient = transient


class PhotoReplaced(PhotoError):
    def __init__(self) -> None:
        super().__init__("the file now holds another picture")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"{width} × {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


class Metadata(msgspec.Struct, frozen=True, kw_only=True):
    """What the file says about itself. It never holds a patient's name."""

    patient: str = ""
    issuer: str | None = None  # of the patient's id; None where nobody has looked, as release 0.3.0 did not
    eye: Eye | None = None
    visit: str = ""
    mm_per_pixel: float | None = None  # between rows

    def for_each_of(self, eyes: int) -> "Metadata":
        """One laterality cannot be true of two eyes."""
        return self if eyes == 1 else msgspec.structs.replace(self, eye=None)


NO_METADATA = Metadata()


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright RGB pixels, perhaps decoded at a fraction of the photo's `width` and `height`."""

    pixels: Pixels
    width: int
    height: int
    reduction: float = 1
    fingerprint: str = ""
    metadata: Metadata = NO_METADATA
    at_full_size: Callable[[], "Photo"] | None = None
    is_first_of_several: bool = False  # in its file

    @classmethod
    def of(cls, pixels: Pixels, is_first_of_several: bool = False) -> "Photo":
        return cls(pixels, pixels.shape[1], pixels.shape[0], is_first_of_several=is_first_of_several)

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def may_be(self, fingerprint: str) -> bool:
        """An empty fingerprint is one that is not known yet."""
        return fingerprint in ("", self.fingerprint)

    def expect(self, fingerprint: str) -> None:
        if not self.may_be(fingerprint):
            raise PhotoReplaced

    def without_pixels(self) -> "Photo":
        return replace(self, pixels=np.zeros((0, 0, 3), np.uint8), at_full_size=None)

    def cut(self, box: Box, width: int, height: int) -> Pixels:
        """The box, given in the photo's own pixels, resampled without aliasing; black beyond the photo."""
        if self.at_full_size and box.width / self.reduction < 0.75 * width:
            return self.at_full_size().cut(box, width, height)
        box = box.scaled(1 / self.reduction)
        left, top = max(math.floor(box.left) - 2, 0), max(math.floor(box.top) - 2, 0)
        right, bottom = max(math.ceil(box.left + box.width) + 2, 0), max(math.ceil(box.top + box.height) + 2, 0)
        window: np.ndarray = self.pixels[top:bottom, left:right]
        if window.size == 0:
            return np.zeros((height, width, 3), np.uint8)
        step_x, step_y = box.width / width, box.height / height
        x, y = box.left - left, box.top - top
        # What remains after halving, a step under 1.5, is safe to interpolate.
        while min(step_x, step_y) >= 1.5 and min(window.shape[:2]) >= 4:
            window = halved(window)
            step_x, step_y, x, y = step_x / 2, step_y / 2, x / 2, y / 2
        matrix = np.array([[step_x, 0, x + step_x / 2 - 0.5], [0, step_y, y + step_y / 2 - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(window, matrix, (width, height), flags=flags), np.uint8)


def digest_of(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:32]


def fingerprinted(photo: Photo) -> Photo:
    return replace(photo, fingerprint=digest_of(photo.pixels.data))


def halved(pixels: Pixels) -> Pixels:
    """This is OpenCV's fastest area filter, but only for even sizes."""
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * rows, : 2 * columns]
    return np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


def to_eight_bits(pixels: np.ndarray) -> Pixels:
    """Scale deeper pixels by the bits in use, since cameras put 10, 12 or 14 bits into 16."""
    if pixels.dtype == np.uint8:
        return pixels
    if not np.isfinite(peak := float(pixels.max())):
        raise PhotoError("the pixels are not all numbers")
    whites = (2**bits - 1 for bits in (8, 10, 12, 14, 16) if peak < 2**bits)
    white = 1 if peak <= 1 else next(whites, peak)
    if pixels.dtype.kind == "f" and (1 < peak < 16 or 255 < peak < 300):  # scaled at will, or overshooting a little
        white = peak
    return np.asarray(cv2.convertScaleAbs(pixels.astype(np.float32).clip(0), alpha=255 / white), np.uint8)


def to_rgb(pixels: np.ndarray) -> Pixels:
    """Eight-bit RGB from grey, RGB or RGBA of any depth. What is transparent becomes black."""
    if pixels.ndim == 2 or pixels.shape[2] < 3:
        return np.dstack([to_eight_bits(np.atleast_3d(pixels)[..., 0])] * 3)
    rgb = np.ascontiguousarray(to_eight_bits(pixels[..., :3]))
    if pixels.shape[2] == 4 and pixels[..., 3].any():
        return rgb * (pixels[..., 3:] > 0)
    return rgb
