"""Outlines as COCO JSON, whose coordinates follow the same pixel convention as ours."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fundus_viewer.anatomy.analysis import PARTS, Outlines
from fundus_viewer.files import written_aside
from fundus_viewer.study.rows import Row


def write_coco(path: Path, eyes: Iterable[tuple[Row, Outlines]]) -> None:
    images: dict[tuple[str, str], dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []
    for row, outlines in eyes:
        image = {"id": len(images) + 1, "file_name": row.file, "width": row.entry.width, "height": row.entry.height}
        image = images.setdefault((row.file, row.entry.fingerprint), image)
        attributes = {"entry": row.id, "status": row.status, "eye": row.eye, "cup_known": outlines.cup_known}
        for category, part in enumerate(PARTS, 1):
            if outline := outlines.part(part):
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image["id"],
                        "category_id": category,
                        "segmentation": [outline.points.round(2).ravel().tolist()],
                        "bbox": [round(side, 2) for side in outline.box],
                        "area": round(outline.area, 1),
                        "iscrowd": 0,
                        "attributes": attributes,
                    }
                )
    document = {
        "info": {"description": "Optic disc and cup outlines from Fundus Viewer. For research use only."},
        "categories": [{"id": number, "name": part} for number, part in enumerate(PARTS, 1)],
        "images": list(images.values()),
        "annotations": annotations,
    }
    with written_aside(path) as scratch:
        scratch.write_text(json.dumps(document), "ascii")
