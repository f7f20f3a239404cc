"""Our own mask files: writing them, and knowing them again."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.photos.formats.common import open_image
from fundus_viewer.photos.photo import PhotoError

SIGNATURE = "fundus-viewer"  # PNG text key: "<status> <digest of the pixels>"


class MaskError(FundusError):
    pass


def render_mask(marks: Marks, width: int, height: int) -> Pixels:
    mask = np.zeros((height, width), np.uint8)
    for kind, outline in marks.outlines():
        if kind.mask_level:
            outline.paint(mask, kind.mask_level)
    return mask


class Stamp(NamedTuple):
    """What a mask file tells of where it comes from."""

    digest: str  # of its pixels
    exported_as: str  # its row's status, if it has our signature
    is_as_exported: bool


def write_mask(path: Path, mask: Pixels, status: str, digest: str) -> None:
    info = PngInfo()
    info.add_text(SIGNATURE, f"{status} {digest}")
    with written_aside(path, durable=False) as scratch:
        Image.fromarray(mask).save(scratch, "PNG", pnginfo=info, compress_level=1)


def stamp_of(path: Path) -> Stamp | None:
    """None for a file that cannot be one of ours, even saved again."""
    try:
        pixels, signature = _open(path)
    except MaskError:
        return None
    status, _, signed = signature.partition(" ")
    digest = digest_of(pixels)
    return Stamp(digest, status, digest == signed)


def same_labels(path: Path, mask: Pixels) -> bool:
    return np.array_equal(_open(path)[0], mask)


def digest_of(mask: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(mask).data).hexdigest()[:16]


def _open(path: Path) -> tuple[np.ndarray, str]:
    try:
        with open_image(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            as_is = image.mode in ("L", "I", "I;16")
            return np.asarray(image if as_is else image.convert("L")), str(image.info.get(SIGNATURE, ""))
    except (OSError, SyntaxError, ValueError, PhotoError) as error:
        raise MaskError(f"it cannot be read as an image ({error})") from error
