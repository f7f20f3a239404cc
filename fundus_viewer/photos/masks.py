"""Mask files: writing ours, and reading the encodings that people have."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from fundus_viewer.anatomy.marks import KINDS, Marks
from fundus_viewer.anatomy.outline import Outline, Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import open_image

RIM, CUP = KINDS["disc"].mask_level, KINDS["cup"].mask_level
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


def stamp_of(path: Path) -> Stamp:
    pixels, signature = _open(path)
    status, _, signed = signature.partition(" ")
    digest = digest_of(pixels)
    return Stamp(digest, status, digest == signed)


def same_labels(path: Path, mask: Pixels) -> bool:
    return np.array_equal(_open(path)[0], mask)


def read_mask(path: Path) -> tuple[Marks, tuple[int, int]]:
    """The outlines in one file that holds disc and cup, and its width and height."""
    if path.suffix.lower() == ".json":
        return _read_labelme(path)
    labels, _ = _open(path)
    background = _background(labels)
    cup = _cup_level(labels, background)
    disc = Outline.from_mask(labels != background)
    assert disc is not None
    return Marks(disc, None if cup is None else Outline.from_mask(labels == cup)), labels.shape[::-1]


def read_part(path: Path) -> tuple[Outline | None, tuple[int, int]]:
    """The outline in a file that holds only the disc or only the cup."""
    labels, _ = _open(path)
    if len(_present(labels)) > 2:
        raise MaskError("a separate disc or cup mask must have two levels, and this has more")
    return Outline.from_mask(labels != _background(labels)), labels.shape[::-1]


def part_named(word: str) -> str | None:
    """Whether a label, or a word in a file's name, means the disc or the cup."""
    word = word.casefold().strip()
    if "cup" in word or word == "oc":
        return "cup"
    return "disc" if "disc" in word or "disk" in word or word == "od" else None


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


def _present(labels: np.ndarray) -> list[int]:
    return np.flatnonzero(np.bincount(labels.ravel())).tolist()


def _background(labels: np.ndarray) -> int:
    return int(np.bincount(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])).argmax())


def _cup_level(labels: np.ndarray, background: int) -> int | None:
    """The cup is the level that the other surrounds, whatever their numbers. A disc alone has none."""
    levels = [level for level in _present(labels) if level != background]
    if not levels:
        raise MaskError("it is blank")
    if len(levels) > 2:
        raise MaskError(f"it has {len(levels) + 1} grey levels, not 2 or 3; save it as PNG without smoothing")
    if len(levels) == 1:
        return None
    contact = _contact_with_background(labels, background, levels)
    cup, rim = sorted(levels, key=lambda level: contact[level])
    if background == 0 and levels == [RIM, CUP]:  # in our own encoding, a cup may take most of the disc's edge
        our_rim, our_cup = levels
        if contact[our_rim] > 0.2 * contact[our_cup]:
            return our_cup
    if contact[cup] > 0.5 * contact[rim]:
        raise MaskError(f"it is ambiguous: neither level {levels[0]} nor {levels[1]} surrounds the other")
    return cup


def _contact_with_background(labels: np.ndarray, background: int, levels: list[int]) -> dict[int, int]:
    """How many pixels of each level have the background beside them."""
    rows, columns = np.nonzero(labels != background)
    disc = labels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    window = np.pad(disc, 1, constant_values=background)
    outside = window == background
    beside = np.roll(outside, 1, 0) | np.roll(outside, -1, 0) | np.roll(outside, 1, 1) | np.roll(outside, -1, 1)
    return {level: int((beside & (window == level)).sum()) for level in levels}


def _read_labelme(path: Path) -> tuple[Marks, tuple[int, int]]:
    found: dict[str, Outline] = {}
    try:
        document = json.loads(path.read_bytes())
        for shape in document["shapes"]:
            if (part := part_named(shape["label"])) is None:
                continue
            if part in found:
                raise MaskError(f"it is ambiguous: two shapes are labelled as the {part}")
            found[part] = _labelme_outline(shape.get("shape_type") or "polygon", np.array(shape["points"], float))
        size = int(document["imageWidth"]), int(document["imageHeight"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise MaskError(f"it is no labelme file ({type(error).__name__}: {error})") from error
    if "disc" not in found:
        raise MaskError("no shape is labelled “disc”")
    return Marks(found["disc"], found.get("cup")), size


def _labelme_outline(kind: str, points: np.ndarray) -> Outline:
    if kind == "circle":
        diameter = 2 * float(np.hypot(*(points[1] - points[0])))
        return Outline.ellipse(tuple(points[0]), diameter, diameter)
    if kind != "polygon" or len(points) < 3 or not np.isfinite(points).all():
        raise MaskError(f"its {kind} of {len(points)} points is no outline; draw a polygon or a circle")
    return Outline.from_points(points)
