"""Outlines as COCO JSON, whose coordinates follow the same pixel convention as ours."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fundus_viewer.anatomy.marks import KINDS, Marks
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.files import written_aside
from fundus_viewer.photos.annotations.coco import OUR_DESCRIPTION
from fundus_viewer.study.rows import Row

_OUTLINED = [name for name, kind in KINDS.items() if kind.geometry is Outline]
_CATEGORIES = {name: number for number, name in enumerate(_OUTLINED, 1)}


def write_coco(path: Path, eyes: Iterable[tuple[Row, Marks]]) -> None:
    images: dict[tuple[str, str], dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []
    for row, marks in eyes:
        image = {"id": len(images) + 1, "file_name": row.file, "width": row.entry.width, "height": row.entry.height}
        image = images.setdefault((row.file, row.entry.fingerprint), image)
        attributes: dict[str, Any] = {
            "entry": row.id,
            "status": row.status,
            "eye": row.eye,
            "cup_known": marks.knows("cup"),
        }
        if lesions := row.grading.lesions:
            attributes["findings"] = [{"name": each.finding, "points": each.points} for each in lesions]
        for kind, outline in marks.outlines():
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image["id"],
                    "category_id": _CATEGORIES[kind.name],
                    "segmentation": [outline.points.round(2).ravel().tolist()],
                    "bbox": [round(side, 2) for side in outline.box],
                    "area": round(outline.area, 1),
                    "iscrowd": 0,
                    "attributes": attributes,
                }
            )
    document = {
        "info": {"description": OUR_DESCRIPTION},
        "categories": [{"id": number, "name": name} for name, number in _CATEGORIES.items()],
        "images": list(images.values()),
        "annotations": annotations,
    }
    with written_aside(path) as scratch:
        scratch.write_text(json.dumps(document), "ascii")
