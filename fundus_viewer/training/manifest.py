"""Reading examples from a manifest: a CSV file of photos and their labels."""

import math
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.annotations.files import read_drawing
from fundus_viewer.photos.masks import MaskError
from fundus_viewer.photos.tables import parse_eye, plain, read_table
from fundus_viewer.training.examples import Example

_COLUMNS = {
    "photo": ("file", "image"),
    "mask": (),
    "dataset": (),
    "split": (),
    "patient": ("patient id",),
    "eye": ("laterality",),
    "outlines": (),
    "tilted": (),
    "fovea": (),
}
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}


def read_manifest(path: Path, split: str | None, datasets: Collection[str] = ()) -> list[Example]:
    """The rows of one split, or of all. A manifest that names no splits is taken whole."""
    rows = read_table(path, _COLUMNS, key="photo").rows
    if split is not None and any(row["split"] for _, row in rows):
        if unsplit := [line for line, row in rows if not row["split"]]:
            raise FundusError(f"{path}, {unsplit[0]}: the split is empty, while other rows have one.")
        rows = [(line, row) for line, row in rows if plain(row["split"]) == plain(split)]
    in_split = "" if split is None else f" in the split “{split}”"
    if unknown := set(datasets) - {row["dataset"] for _, row in rows}:
        raise FundusError(f"{path} has no photos of the data set “{min(unknown)}”{in_split}.")
    examples = []
    for line, row in rows:
        try:
            if not datasets or row["dataset"] in datasets:
                examples.append(_example(path.parent, row))
        except ValueError as error:
            raise FundusError(f"{path}, {line}: {error}.") from error
    if not examples:
        raise FundusError(f"{path} has no photos{in_split}.")
    return examples


def _example(folder: Path, row: dict[str, str]) -> Example:
    photo, mask = row["photo"].replace("\\", "/"), row["mask"].replace("\\", "/")
    if not (folder / photo).is_file():
        raise ValueError(f"the photo “{photo}” does not exist")
    tilted = _verdict(row["tilted"])
    try:
        marks = read_drawing(folder / mask).marks if mask else None
    except MaskError as error:
        raise ValueError(f"the mask “{mask}”: {error}") from error
    if marks and plain(row["outlines"]) == "disc":
        marks = Marks(marks.disc)
    return Example(
        name=photo,
        path=folder / photo,
        dataset=row["dataset"],
        patient=row["patient"],
        marks=marks,
        tilted=tilted,
        eye=parse_eye(row["eye"]),
        fovea=_point(row["fovea"]),
    )


def _point(text: str) -> Point | None:
    if not text:
        return None
    with suppress(ValueError):
        x, y = map(float, text.split())
        if math.isfinite(x + y):
            return x, y
    raise ValueError(f"the fovea is “{text}”; write its x and y with a space between them, or nothing")


def _verdict(text: str) -> bool | None:
    if not text:
        return None
    with suppress(ValueError):
        if (number := float(text.replace(",", "."))) in (0, 1):  # pandas writes 1.0 in a column with gaps
            return number == 1
    if plain(text) not in _VERDICTS:
        raise ValueError(f"tilted is “{text}”; write 1, 0 or nothing")
    return _VERDICTS[plain(text)]
