"""Labelled photos, and reading them from a manifest."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fundus_viewer.anatomy.analysis import Eye, Outlines
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.masks import MaskError, read_mask
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.photos.tables import parse_eye, plain, read_table

_COLUMNS = {
    "photo": ("file", "image"),
    "mask": (),
    "dataset": (),
    "split": (),
    "patient": ("patient id",),
    "eye": ("laterality",),
    "outlines": (),
    "tilted": (),
}
_VERDICTS = {
    "": None,
    "1": True,
    "10": True,
    "true": True,
    "yes": True,
    "0": False,
    "00": False,
    "false": False,
    "no": False,
}


@dataclass(frozen=True)
class Example:
    """One eye with whatever is known about it."""

    name: str
    path: Path
    dataset: str = ""
    patient: str = ""
    outlines: Outlines | None = None
    tilted: bool | None = None
    eye: Eye | None = None
    region: Box | None = None
    model_labelled: bool = False  # the outlines are a model's own, for self-training
    cup_model_labelled: bool = False  # a person drew the disc alone
    corrected: bool = False  # a grader changed the proposal, rather than accepting it
    pointed_out: bool = False  # the model had missed this disc
    contradicts: bool = False  # the tilt verdict is not the model's
    picture: str = ""  # identifies the eye in any study

    def read(self) -> Photo:
        try:
            return read_photo(self.path, ANALYSIS_SIDE)
        except PhotoError as error:
            raise FundusError(f"{self.path}: {error}.") from error


def read_manifest(path: Path, split: str, datasets: Collection[str] = ()) -> list[Example]:
    """The rows of one split. A manifest that names no splits is taken whole."""
    rows = read_table(path, _COLUMNS, key="photo")
    if any(row["split"] for _, row in rows):
        if unsplit := [line for line, row in rows if not row["split"]]:
            raise FundusError(f"{path}, line {unsplit[0]}: the split is empty, while other rows have one.")
        rows = [(line, row) for line, row in rows if plain(row["split"]) == plain(split)]
    if unknown := set(datasets) - {row["dataset"] for _, row in rows}:
        raise FundusError(f"{path} has no “{split}” photos of the data set “{min(unknown)}”.")
    examples = []
    for line, row in rows:
        try:
            if not datasets or row["dataset"] in datasets:
                examples.append(_example(path.parent, row))
        except ValueError as error:
            raise FundusError(f"{path}, line {line}: {error}.") from error
    if not examples:
        raise FundusError(f"{path} has no photos in the split “{split}”.")
    return examples


def _example(folder: Path, row: dict[str, str]) -> Example:
    photo, mask = (row[column].replace("\\", "/") for column in ("photo", "mask"))
    if not (folder / photo).is_file():
        raise ValueError(f"the photo “{photo}” does not exist")
    if plain(row["tilted"]) not in _VERDICTS or row["tilted"] == "10":
        raise ValueError(f"tilted is “{row['tilted']}”; write 1, 0 or nothing")
    try:
        outlines = read_mask(folder / mask)[0] if mask else None
    except MaskError as error:
        raise ValueError(f"the mask “{mask}”: {error}") from error
    if outlines and plain(row["outlines"]) == "disc":
        outlines = Outlines(outlines.disc)
    tilted = _VERDICTS[plain(row["tilted"])]
    return Example(photo, folder / photo, row["dataset"], row["patient"], outlines, tilted, parse_eye(row["eye"]))
