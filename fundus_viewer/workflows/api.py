"""The Python interface: photos in, results out, with no study on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis, Eye, called_tilted
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Floats, Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.photos.photo import Photo, PhotoError, check_size, to_rgb
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.vision.batching import analyse_files
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.pipeline import Analyzer

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Result:
    """One eye. The fields mean what the report's columns of the same names mean; unknown is None."""

    file: str | None
    status: str
    reason: str
    model: str
    eye: Eye | None = None
    vcdr: float | None = None
    hcdr: float | None = None
    area_cdr: float | None = None
    ovality: float | None = None
    tilt_probability: float | None = None
    tilted: bool | None = None
    doubt: float | None = None
    disc: Floats | None = field(default=None, repr=False)  # (x, y) vertices in the upright photo's pixels
    cup: Floats | None = field(default=None, repr=False)
    fellow: "Result | None" = field(default=None, repr=False)  # the second eye in a photo of both
    _analysis: Analysis | None = field(default=None, repr=False)
    _size: tuple[int, int] = field(default=(0, 0), repr=False)

    @property
    def mask(self) -> Pixels | None:
        """An array of the upright photo's size: 0 background, 128 rim, 255 cup."""
        outlines = self._analysis.outlines if self._analysis else None
        return render_mask(outlines, *self._size) if outlines else None


def analyze(photo: PathLike | np.ndarray, *, model: PathLike | None = None, device: str = "auto") -> Result:
    """Analyse a file or an RGB array. A photo without a disc gives a `failed` result; an unreadable one raises."""
    file = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
    try:
        decoded = _from_array(np.asarray(photo)) if file is None else read_photo(Path(file), ANALYSIS_SIDE)
    except PhotoError as error:
        raise FundusError(f"{file or 'The array'}: {error}.") from error
    return _result(file, decoded, _analyzer(model, device).analyse([decoded])[0])


def analyze_many(paths: Iterable[PathLike], *, model: PathLike | None = None, device: str = "auto") -> Iterator[Result]:
    """Analyse files on all cores, and yield a result for each in their order. An unreadable one is `failed`."""
    if isinstance(paths, str | os.PathLike):
        raise FundusError("analyze_many takes a list of files, such as sorted(Path(folder).glob('*.jpg')).")
    analyzer = _analyzer(model, device)
    early: dict[int, Result] = {}
    due = 0
    for batch in analyse_files(analyzer, enumerate(os.fspath(path) for path in paths), lambda item: Path(item[1])):
        for (number, file), (photo, analyses, error) in batch:
            early[number] = (
                _result(file, photo, analyses) if photo else Result(file, "failed", str(error), analyzer.model_id)
            )
        while due in early:
            yield early.pop(due)
            due += 1


def _analyzer(model: PathLike | None, device: str) -> Analyzer:
    path = find_model(None if model is None else os.fspath(model))
    return _load(path.absolute(), path.stat().st_mtime_ns, device)


@lru_cache(maxsize=2)
def _load(path: Path, version: int, device: str) -> Analyzer:
    return Analyzer(read_model(path), choose_device(device))


def _from_array(pixels: np.ndarray) -> Photo:
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size or pixels.dtype.kind not in "uif":
        raise PhotoError(f"expected numbers in the shape (height, width, 3), not {pixels.dtype} {pixels.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    return Photo.of(to_rgb(pixels))


def _result(file: str | None, photo: Photo, analyses: Sequence[Analysis]) -> Result:
    analysis, outlines, probability = analyses[0], analyses[0].outlines, analyses[0].tilt_probability
    fellow = (
        _result(file, replace(photo, metadata=replace(photo.metadata, eye=None)), analyses[1:])
        if analyses[1:]
        else None
    )
    eye = (None if fellow else photo.metadata.eye) or analysis.eye
    if outlines is None:
        return Result(file, "failed", analysis.reason, analysis.model, eye, fellow=fellow)
    shape = measure(outlines, analysis.stretch)
    return Result(
        file,
        "automatic",
        "",
        analysis.model,
        eye,
        shape.vcdr,
        shape.hcdr,
        shape.area_cdr,
        shape.ovality,
        probability,
        called_tilted(probability),
        analysis.doubt,
        outlines.disc.points,
        outlines.cup.points if outlines.cup else None,
        fellow,
        analysis,
        (photo.width, photo.height),
    )
