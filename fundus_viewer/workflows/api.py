"""The Python interface: photos in, results out, with no study on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis, Eye
from fundus_viewer.anatomy.marks import Marks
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
from fundus_viewer.vision.pipeline.analyzer import Analyzer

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
    _marks: Marks | None = field(default=None, repr=False)
    _size: tuple[int, int] = field(default=(0, 0), repr=False)

    @property
    def mask(self) -> Pixels | None:
        """An array of the upright photo's size: 0 background, 128 rim, 255 cup."""
        return render_mask(self._marks, *self._size) if self._marks else None


class _Numbered(NamedTuple):
    number: int
    file: str


def analyze(photo: PathLike | np.ndarray, *, model: PathLike | None = None, device: str = "auto") -> Result:
    """Analyse a file or an RGB array. A photo without a disc gives a `failed` result; an unreadable one raises."""
    file = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
    try:
        decoded = _from_array(np.asarray(photo)) if file is None else read_photo(Path(file), ANALYSIS_SIDE)
    except PhotoError as error:
        raise FundusError(f"{file or 'The array'}: {error}.") from error
    [analyses] = _analyzer(model, device).analyse([decoded])
    return _result(file, decoded, analyses)


def analyze_many(paths: Iterable[PathLike], *, model: PathLike | None = None, device: str = "auto") -> Iterator[Result]:
    """Analyse files on all cores, and yield a result for each in their order. An unreadable one is `failed`."""
    if isinstance(paths, str | os.PathLike):
        raise FundusError("analyze_many takes a list of files, such as sorted(Path(folder).glob('*.jpg')).")
    analyzer = _analyzer(model, device)
    files = (_Numbered(number, os.fspath(path)) for number, path in enumerate(paths))
    finished: dict[int, Result] = {}
    due = 0
    for batch in analyse_files(analyzer, files, lambda numbered: Path(numbered.file)):
        for (number, file), outcome in batch:
            if outcome.photo:
                finished[number] = _result(file, outcome.photo, outcome.analyses)
            else:
                finished[number] = Result(file, "failed", str(outcome.error), analyzer.model_id)
        while due in finished:
            yield finished.pop(due)
            due += 1


def _analyzer(model: PathLike | None, device: str) -> Analyzer:
    path = find_model(None if model is None else os.fspath(model))
    return _load(path.absolute(), path.stat().st_mtime_ns, device)


@lru_cache(maxsize=2)
def _load(path: Path, modified: int, device: str) -> Analyzer:
    return Analyzer(read_model(path), choose_device(device))


def _from_array(pixels: np.ndarray) -> Photo:
    is_numbers = np.issubdtype(pixels.dtype, np.integer) or np.issubdtype(pixels.dtype, np.floating)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size or not is_numbers:
        raise PhotoError(f"expected numbers in the shape (height, width, 3), not {pixels.dtype} {pixels.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    return Photo.of(to_rgb(pixels))


def _result(file: str | None, photo: Photo, analyses: Sequence[Analysis]) -> Result:
    stated_eye = photo.metadata.for_each_of(len(analyses)).eye
    first, *second = (_one_eye(file, photo, analysis, stated_eye or analysis.eye) for analysis in analyses)
    return replace(first, fellow=second[0]) if second else first


def _one_eye(file: str | None, photo: Photo, analysis: Analysis, eye: Eye | None) -> Result:
    marks = analysis.marks
    if marks is None:
        return Result(file, "failed", analysis.reason, analysis.model, eye)
    measured = measure(marks, analysis.stretch)
    return Result(
        file=file,
        status="automatic",
        reason="",
        model=analysis.model,
        eye=eye,
        vcdr=measured.vcdr,
        hcdr=measured.hcdr,
        area_cdr=measured.area_cdr,
        ovality=measured.ovality,
        tilt_probability=analysis.tilt_probability,
        tilted=analysis.tilted,
        doubt=analysis.doubt,
        disc=marks.disc.points,
        cup=marks.cup.points if marks.cup else None,
        _marks=marks,
        _size=(photo.width, photo.height),
    )
