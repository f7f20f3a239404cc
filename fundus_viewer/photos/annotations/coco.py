"""COCO JSON, which holds the outlines of many photos."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fundus_viewer.photos.annotations.drawing import Drawing, Shape, Size, drawing_of
from fundus_viewer.photos.annotations.labels import part_named
from fundus_viewer.photos.annotations.levels import one_part
from fundus_viewer.photos.annotations.vectors import enclosed_by
from fundus_viewer.photos.masks import MaskError, Stamp
from fundus_viewer.photos.photo import check_size

SPECK = 0.15  # of the widest piece of one annotation
OUR_DESCRIPTION = "Optic disc and cup outlines from Fundus Viewer. For research use only."


@dataclass(frozen=True, kw_only=True)
class CocoEye:
    photo: str
    entry: str  # in our own export, which may have two eyes for a photo
    size: Size
    annotations: list[tuple[str, dict[str, Any]]]  # each with its category's name
    is_from_us: bool

    def drawing(self) -> Drawing:
        shapes = [
            shape for label, each in self.annotations for shape in _shapes(label, each["segmentation"], self.size)
        ]
        drawing, (_, first) = drawing_of(shapes, None, self.size), self.annotations[0]
        if not self.entry:
            return drawing
        attributes = first["attributes"]
        is_as_exported = self.is_from_us and all(_fits_its_box(each) for _, each in self.annotations)
        return replace(
            drawing,
            cup_is_absent=drawing.cup is None and attributes.get("cup_known") is True,
            stamp=Stamp("", str(attributes.get("status", "automatic")), is_as_exported),
        )


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def coco_eyes(document: dict[str, Any]) -> list[CocoEye]:
    """Those of the photos that have any outline."""
    names = {category["id"]: str(category["name"]) for category in document["categories"]}
    images = {image["id"]: image for image in document["images"]}
    by_eye = defaultdict(list)
    for each in document["annotations"]:
        entry = str((each.get("attributes") or {}).get("entry", ""))
        by_eye[each["image_id"], entry].append((names[each["category_id"]], each))
    return [
        CocoEye(
            photo=str(images[image]["file_name"]),
            entry=entry,
            size=(int(images[image]["width"]), int(images[image]["height"])),
            annotations=annotations,
            is_from_us=(document.get("info") or {}).get("description") == OUR_DESCRIPTION,
        )
        for (image, entry), annotations in by_eye.items()
    ]


def _shapes(label: str, segmentation: Any, size: Size) -> Iterator[Shape]:
    if part_named(label) is None or not segmentation:
        yield Shape(label, None, kind="box")
    elif isinstance(segmentation, list):
        pieces = [np.array(points, float).reshape(-1, 2) for points in segmentation]
        if not all(np.isfinite(piece).all() for piece in pieces):
            raise MaskError(f"a point of “{label}” is no number")
        widest = max(np.ptp(piece, axis=0).max() for piece in pieces)
        yield from (enclosed_by(label, piece) for piece in pieces if np.ptp(piece, axis=0).max() >= SPECK * widest)
    else:
        yield from one_part(_decoded(segmentation, size)[..., None], label)


def _decoded(runs: dict[str, Any], size: Size) -> np.ndarray:
    from pycocotools import mask

    width, height = size
    check_size(width, height)
    if list(runs["size"]) != [height, width] or min(size) < 1:
        raise MaskError("its mask has another size than its photo")
    return np.asarray(mask.decode(mask.frPyObjects(runs, height, width) if isinstance(runs["counts"], list) else runs))


def _fits_its_box(annotation: dict[str, Any]) -> bool:
    """As long as nobody has edited its points."""
    points = np.reshape(annotation["segmentation"], (-1, 2))
    return np.allclose([*points.min(axis=0), *np.ptp(points, axis=0)], annotation["bbox"], atol=0.02)
