"""The Python interface: photos in, results out, with no study on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis, Eye, Quality
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Floats, Pixels
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.photos.photo import Photo, PhotoError, check_size, to_rgb
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.study.settings import Settings
from fundus_viewer.style.style import NO_STYLE, Style
from fundus_viewer.vision.batching import analyse_files
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.pipeline.analyzer import Analyzer
from fundus_viewer.workflows.profiles import profile_file, read_profile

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
    model_vcdr: float | None = None
    style: str = ""
    vcdr_low: float | None = None
    vcdr_high: float | None = None
    fovea_x: float | None = None
    fovea_y: float | None = None
    quality: Quality | None = None
    quality_reason: str = ""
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


def analyze(
    photo: PathLike | np.ndarray,
    *,
    model: PathLike | None = None,
    profile: PathLike | None = None,
    device: str = "auto",
) -> Result:
    """Analyse a file or an array. A photo without a disc gives a `failed` result; an unreadable one raises."""
    file = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
    try:
        decoded = _from_array(np.asarray(photo)) if file is None else read_photo(Path(file), ANALYSIS_SIDE)
    except PhotoError as error:
        raise FundusError(f"{file or 'The array'}: {error}.") from error
    analyzer, style = _loaded(model, profile, device)
    [analyses] = analyzer.analyse([decoded])
    return _result(file, decoded, analyses, style)


def analyze_many(
    paths: Iterable[PathLike], *, model: PathLike | None = None, profile: PathLike | None = None, device: str = "auto"
) -> Iterator[Result]:
    """Analyse files on all cores, and yield a result for each in their order. An unreadable one is `failed`."""
    if isinstance(paths, str | os.PathLike):
        raise FundusError("analyze_many takes a list of files, such as sorted(Path(folder).glob('*.jpg')).")
    analyzer, style = _loaded(model, profile, device)
    files = (_Numbered(number, os.fspath(path)) for number, path in enumerate(paths))
    finished: dict[int, Result] = {}
    due = 0
    for batch in analyse_files(analyzer, files, lambda numbered: Path(numbered.file)):
        for (number, file), outcome in batch:
            if outcome.photo:
                finished[number] = _result(file, outcome.photo, outcome.analyses, style)
            else:
                finished[number] = Result(file, "failed", str(outcome.error), analyzer.model_id)
        while due in finished:
            yield finished.pop(due)
            due += 1


def _loaded(model: PathLike | None, profile: PathLike | None, device: str) -> tuple[Analyzer, Style]:
    if profile is None:
        path = find_model(None if model is None else os.fspath(model))
    elif model is None:
        path = profile_file(os.fspath(profile))
    else:
        raise FundusError("A profile has its own model. Give either profile or model.")
    return _load(path.absolute(), path.stat().st_mtime_ns, profile is not None, device)


@lru_cache(maxsize=2)
def _load(path: Path, modified: int, is_profile: bool, device: str) -> tuple[Analyzer, Style]:
    style = Style(read_profile(path).record.lessons, Settings.vcdr_flag) if is_profile else NO_STYLE
    return Analyzer(read_model(path), choose_device(device)), style


def _from_array(pixels: np.ndarray) -> Photo:
    is_numbers = np.issubdtype(pixels.dtype, np.integer) or np.issubdtype(pixels.dtype, np.floating)
    is_picture = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))
    if not is_picture or not pixels.size or not is_numbers:
        raise PhotoError(
            f"expected numbers in the shape (height, width, 3) or (height, width), not {pixels.dtype} {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    return Photo.of(to_rgb(pixels))


def _result(file: str | None, photo: Photo, analyses: Sequence[Analysis], style: Style) -> Result:
    stated_eye = photo.metadata.for_each_of(len(analyses)).eye
    first, *second = (_one_eye(file, photo, analysis, stated_eye or analysis.eye, style) for analysis in analyses)
    return replace(first, fellow=second[0]) if second else first


def _one_eye(file: str | None, photo: Photo, analysis: Analysis, eye: Eye | None, style: Style) -> Result:
    plain = Summary.of(analysis)
    [styled] = style.applied_to(analysis.model, [plain])
    summary = styled.summary if styled else plain
    marks, measured = summary.marks, summary.measurements
    if marks is None or measured is None:
        return Result(
            file,
            "failed",
            analysis.reason,
            analysis.model,
            eye,
            quality=analysis.quality,
            quality_reason=analysis.quality_reason,
        )
    low, high = (styled and styled.vcdr_range) or (None, None)
    fovea_x, fovea_y = analysis.fovea or (None, None)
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
        doubt=summary.doubt,
        model_vcdr=analysis.marks.vcdr if analysis.marks else None,
        style=styled.style.label if styled else "",
        vcdr_low=low,
        vcdr_high=high,
        fovea_x=fovea_x,
        fovea_y=fovea_y,
        quality=analysis.quality,
        quality_reason=analysis.quality_reason,
        disc=marks.disc.points,
        cup=marks.cup.points if marks.cup else None,
        _marks=marks,
        _size=(photo.width, photo.height),
    )
