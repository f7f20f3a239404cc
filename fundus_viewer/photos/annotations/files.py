"""Reading a file of outlines, of any kind."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fundus_viewer.photos.annotations import levels, vectors
from fundus_viewer.photos.annotations.coco import is_coco
from fundus_viewer.photos.annotations.drawing import Drawing, drawing_of
from fundus_viewer.photos.annotations.labels import Part
from fundus_viewer.photos.annotations.rasters import read_planes
from fundus_viewer.photos.masks import MaskError
from fundus_viewer.photos.photo import PhotoError

JPEG, JSON = (".jpg", ".jpeg"), (".json", ".geojson")
RASTERS = (".png", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".pgm", ".npy", *JPEG)
SUFFIXES = (*RASTERS, *JSON, ".roi", ".zip", ".txt")
MAX_RASTER_BYTES, MAX_JSON_BYTES = 2**30, 2**28
LEAST_VOTES = 0.7  # three of DRISHTI-GS's four experts, as its own evaluation has it


def read_drawing(path: Path, part: Part | None = None) -> Drawing:
    """`part` is the one that the file's name or folder gives."""
    suffix = path.suffix.lower()
    with reading(path):
        if suffix in JSON:
            return _of_json(read_json(path), part)
        if suffix in (".roi", ".zip"):
            return drawing_of(vectors.imagej_shapes(path), part)
        if suffix == ".txt":
            return drawing_of(vectors.text_shapes(path, rows_first="avgboundary" in path.stem.casefold()), part)
        planes = read_planes(path)
        if "softmap" in path.stem.casefold():
            planes = (planes >= LEAST_VOTES * 255).astype(np.uint8)
        shapes = levels.one_part(planes, part) if part else levels.disc_and_cup(planes)
        height, width, _ = planes.shape
        return drawing_of(shapes, part, (width, height))


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuses a file over its limit, and turns whatever a broken one raises into a cause."""
    suffix = path.suffix.lower()
    limit = (
        MAX_RASTER_BYTES if suffix in RASTERS else MAX_JSON_BYTES if suffix in JSON else vectors.MAX_SMALL_FILE_BYTES
    )
    try:
        if path.stat().st_size > limit:
            raise MaskError(f"it is over the limit of {limit // 2**20} MB")
        with np.errstate(all="raise", under="ignore"):
            yield
    except MaskError:
        raise
    except PhotoError as error:
        raise MaskError(str(error)) from error
    except KeyError as error:
        raise MaskError(f"it is damaged: it lacks {error}") from error
    except Exception as error:
        raise MaskError(f"it cannot be read ({error})") from error


def _of_json(document: Any, part: Part | None) -> Drawing:
    if is_coco(document):
        raise MaskError("it is COCO JSON for several photos, and no mask of one")
    if isinstance(document, dict) and "shapes" in document:
        shapes, size = vectors.labelme_shapes(document)
        return drawing_of(shapes, part, size)
    if isinstance(document, dict) and "type" not in document:
        raise MaskError("it is no labelme, GeoJSON or COCO file")
    return drawing_of(vectors.geojson_shapes(document), part)
