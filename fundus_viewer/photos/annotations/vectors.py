"""Outlines that are lists of points: labelme, QuPath's GeoJSON, ImageJ's ROIs, and plain text."""

import base64
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.photos.annotations.drawing import Shape, Size
from fundus_viewer.photos.annotations.labels import part_named
from fundus_viewer.photos.annotations.levels import one_part
from fundus_viewer.photos.annotations.rasters import picture_planes
from fundus_viewer.photos.masks import MaskError

MAX_POINTS, MAX_SHAPES, MAX_COORDINATE = 100_000, 1000, 100_000
MAX_SMALL_FILE_BYTES = 2**23
LARGEST_GAP = 0.3  # between a line's ends, as a share of its size, if it is to count as closed


def polygon(points: ArrayLike) -> Outline:
    vertices = np.asarray(points, float)
    if vertices.ndim != 2 or not 3 <= len(vertices) <= MAX_POINTS or vertices.shape[1] < 2:
        raise MaskError(f"an outline needs 3 to {MAX_POINTS:,} points of x and y")
    x, y = vertices[:, :2].T
    if not (np.abs(vertices) < MAX_COORDINATE).all():
        raise MaskError("a point of its outline lies far outside any photo")
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    if area < 1 or not 0.9 < (outline := Outline.from_points(vertices[:, :2])).area / area < 1.1:
        raise MaskError("its outline crosses itself, or is far from round")
    return outline


def enclosed_by(label: str, points: ArrayLike, hole: ArrayLike | None = None) -> Shape:
    """QuPath and others save a box as a polygon."""
    outline = polygon(points)
    if len(np.unique(np.asarray(points), axis=0)) == 4:
        return Shape(label, None, kind="box")
    return Shape(label, outline, None if hole is None else polygon(hole))


def labelme_shapes(document: dict[str, Any]) -> tuple[list[Shape], Size | None]:
    size = int(document.get("imageWidth") or 0), int(document.get("imageHeight") or 0)
    return list(map(_labelme_shape, _limited(document["shapes"]))), size if min(size) > 0 else None


def geojson_shapes(document: Any) -> list[Shape]:
    """QuPath writes a collection, a list of features, or one."""
    features = document if isinstance(document, list) else document.get("features", [document])
    return [shape for feature in _limited(features) for shape in _shapes_of_feature(feature)]


def imagej_shapes(path: Path) -> list[Shape]:
    """Of one ROI, or of the ROI manager's zip file."""
    import roifile

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in _limited(archive.infolist())) > MAX_SMALL_FILE_BYTES:
                raise MaskError("it unpacks to over the limit of 8 MB")
    rois = roifile.roiread(path)
    return [_imagej_shape(roi, path.stem) for roi in (rois if isinstance(rois, list) else [rois])]


def text_shapes(path: Path, rows_first: bool) -> list[Shape]:
    """A pixel's x and y to a line, as in PAPILA. DRISHTI-GS has y first."""
    lines = path.read_text("utf-8-sig").replace(",", " ").splitlines()
    pixels = np.loadtxt(lines, ndmin=2) if lines else np.zeros((0, 2))
    if pixels.shape[1] != 2:
        raise MaskError("each line must hold two numbers: a point's x and y")
    return [Shape("", polygon((np.fliplr(pixels) if rows_first else pixels) + 0.5))]


def _limited(shapes: list[Any]) -> list[Any]:
    if len(shapes) > MAX_SHAPES:
        raise MaskError(f"it has over {MAX_SHAPES:,} shapes")
    return shapes


def _is_other_thing(label: str) -> bool:
    """Such as a vessel or a lesion, which need not be round."""
    return bool(label) and part_named(label) is None


def _line(points: np.ndarray) -> Outline | None:
    is_closed = len(points) > 4 and np.hypot(*points[0] - points[-1]) < LARGEST_GAP * np.ptp(points, axis=0).max()
    return polygon(points) if is_closed else None


def _labelme_shape(shape: dict[str, Any]) -> Shape:
    label, kind, points = str(shape["label"]), shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if _is_other_thing(label):
        return Shape(label, None, kind=kind)
    match kind:
        case "polygon":
            return enclosed_by(label, points)
        case "linestrip" | "points":
            return Shape(label, _line(points), kind="line with open ends")
        case "circle":
            centre, on_edge = points
            diameter = 2 * float(np.hypot(*(on_edge - centre)))
            return Shape(label, polygon(Outline.ellipse(tuple(centre), diameter, diameter).points))
        case "mask":  # a picture of its box
            planes = picture_planes(io.BytesIO(base64.b64decode(shape["mask"])))
            [found] = one_part(np.pad(planes, ((1, 1), (1, 1), (0, 0))), label)
            outline, hole = (
                part and part.transformed(shift=tuple(points[0] - 1)) for part in (found.outline, found.hole)
            )
            return Shape(label, outline, hole)
    return Shape(label, None, kind=kind)


def _shapes_of_feature(feature: dict[str, Any]) -> Iterator[Shape]:
    properties, geometry = feature.get("properties") or {}, feature.get("geometry", feature)
    names = (properties.get("classification") or {}).get("name"), properties.get("name"), properties.get("label")
    labels = [str(name) for name in names if name]
    label = next(filter(part_named, labels), labels[0] if labels else "")
    kind, coordinates = geometry["type"], geometry["coordinates"]
    if _is_other_thing(label):
        yield Shape(label, None, kind=kind)
    elif kind in ("Polygon", "MultiPolygon"):
        for outer, *holes in _limited([coordinates] if kind == "Polygon" else coordinates):
            yield enclosed_by(label, outer, max(holes, key=len, default=None))
    else:
        yield Shape(label, _line(np.array(coordinates, float)) if kind == "LineString" else None, kind=kind)


def _imagej_shape(roi: Any, file_name: str) -> Shape:
    """ImageJ names a ROI by its place, such as 0412-0633, or after its file. Neither is a label."""
    has_no_label = (
        not roi.name.strip("0123456789abcdef-")
        or roi.name.startswith("Roi")
        or roi.name.removesuffix(".roi") == file_name
    )
    label, kind = "" if has_no_label else roi.name, roi.roitype.name.lower()
    if _is_other_thing(label):
        return Shape(label, None, kind=kind)
    if roi.composite:  # as the brush leaves it
        return enclosed_by(label, max(roi.coordinates(multi=True), key=len))
    if kind == "oval":
        box = (roi.xd, roi.yd, roi.widthd, roi.heightd)
        left, top, width, height = (
            box if roi.widthd else (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
        )
        return Shape(label, polygon(Outline.ellipse((left + width / 2, top + height / 2), width, height).points))
    if kind in ("polygon", "freehand", "traced"):
        return enclosed_by(label, roi.coordinates())
    return Shape(label, _line(roi.coordinates()) if kind in ("polyline", "freeline") else None, kind=kind)
