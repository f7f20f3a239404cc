"""Scoring a model against people's outlines and verdicts."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import DOUBTFUL, Analysis, says_tilted
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.batching import analyse_files
from fundus_viewer.vision.pipeline.analyzer import Analyzer

RESAMPLES = 500


class Vcdrs(NamedTuple):
    person: float
    model: float


class Tilt(NamedTuple):
    truth: bool
    probability: float


@dataclass(frozen=True)
class Case:
    """An example beside the model's answer. Without a result it scores Dice 0, vCDR 0 and the wrong tilt."""

    example: Example
    analysis: Analysis

    def dice(self, name: str) -> float | None:
        truth, found = self.example.marks, self.analysis.marks
        if truth is None or not truth.knows(name):
            return None
        return dice(truth.outline(name), found.outline(name)) if found else 0.0

    @cached_property
    def overlap(self) -> float | None:
        """The mean of the disc's and the cup's Dice."""
        known = [value for value in (self.dice("disc"), self.dice("cup")) if value is not None]
        return float(np.mean(known)) if known else None

    @property
    def vcdrs(self) -> Vcdrs | None:
        truth, found = self.example.marks, self.analysis.marks
        if truth is None or truth.vcdr is None:
            return None
        return Vcdrs(truth.vcdr, found.vcdr if found and found.vcdr else 0.0)

    @property
    def vcdr_error(self) -> float | None:
        return abs(self.vcdrs.model - self.vcdrs.person) if self.vcdrs else None

    @property
    def tilt(self) -> Tilt | None:
        truth, probability = self.example.tilted, self.analysis.tilt_probability
        if truth is None:
            return None
        if self.analysis.marks is None:
            return Tilt(truth, 0.0 if truth else 1.0)
        return None if probability is None else Tilt(truth, probability)  # a model may have no classifier

    @property
    def brier_score(self) -> float | None:
        return (self.tilt.probability - self.tilt.truth) ** 2 if self.tilt else None


class Estimate(NamedTuple):
    """A figure with its 95% confidence interval."""

    value: float
    low: float
    high: float
    photos: int


def run_case(analyzer: Analyzer, example: Example) -> Case:
    [analyses] = analyzer.analyse([example.read()])
    return Case(example, _of_the_same_eye(example, analyses))


def run_cases(analyzer: Analyzer, examples: Sequence[Example], report: Reporter = silent) -> list[Case]:
    cases: dict[int, Case] = {}
    for batch in analyse_files(analyzer, iter(range(len(examples))), lambda index: examples[index].path):
        for index, outcome in batch:
            example = examples[index]
            if outcome.error:
                raise FundusError(f"{example.path}: {outcome.error}.")
            cases[index] = Case(example, _of_the_same_eye(example, outcome.analyses))
        report(Progress("Scoring", len(cases), len(examples)))
    return [cases[index] for index in range(len(examples))]


def auc(truth_and_score: np.ndarray) -> float:
    """From a row for each photo. NaN where all have the same truth."""
    from sklearn import metrics

    truth, score = truth_and_score.T
    if truth.min() == truth.max():
        return np.nan
    return float(metrics.roc_auc_score(truth, score))


def summarise(cases: Sequence[Case]) -> dict[str, Estimate]:
    """Every figure that the labels allow. Intervals come from resampling patients, or photos where unknown."""
    values: dict[str, dict[Hashable, list[object]]] = defaultdict(lambda: defaultdict(list))  # by figure, then patient
    judges_tilt = any(case.analysis.tilt_probability is not None for case in cases)
    for number, case in enumerate(cases):
        patient = (case.example.dataset, case.example.patient) if case.example.patient else number
        for name, value in _values(case, judges_tilt).items():
            values[name][patient].append(value)
    figures = {}
    for name, by_patient in values.items():
        groups = [np.array(of_patient, float) for of_patient in by_patient.values()]
        if estimate := _bootstrap(groups, statistic_of(name)):
            figures[name] = estimate
    return figures


def outline_values(name: str, overlap: float) -> dict[str, object]:
    """One photo's part in each figure."""
    return {f"{name}_dice": overlap, f"{name}_iou": overlap / (2 - overlap)}


def tilt_values(tilt: Tilt) -> dict[str, object]:
    is_right = says_tilted(tilt.probability) == tilt.truth
    return {
        "tilt_auc": tilt,
        "tilt_accuracy": is_right,
        "tilt_sensitivity" if tilt.truth else "tilt_specificity": is_right,
    }


def statistic_of(figure: str) -> Callable[[np.ndarray], float]:
    """What makes the figure of the photos' values."""
    if figure == "tilt_auc":
        return auc
    return np.mean


def _of_the_same_eye(example: Example, analyses: Sequence[Analysis]) -> Analysis:
    """A photo may show two."""
    place = example.marks.disc if example.marks else example.region or analyses[0].region
    return min(analyses, key=lambda analysis: math.dist(analysis.region.centre, place.centre))


def _values(case: Case, judges_tilt: bool) -> dict[str, object]:
    analysis = case.analysis
    values: dict[str, object] = {
        "no_result": analysis.marks is None,
        "doubtful": analysis.doubt is None or analysis.doubt >= DOUBTFUL,
    }
    for name in ("disc", "cup"):
        if (overlap := case.dice(name)) is not None:
            values |= outline_values(name, overlap)
    if vcdrs := case.vcdrs:
        values |= {"vcdr_error": case.vcdr_error, "vcdr_bias": vcdrs.model - vcdrs.person}
    if judges_tilt and (tilt := case.tilt):
        values |= tilt_values(tilt)
    if case.example.eye:
        values["eye_right"] = analysis.eye == case.example.eye
    return values


def _bootstrap(groups: list[np.ndarray], statistic: Callable[[np.ndarray], float]) -> Estimate | None:
    values, sizes = np.concatenate(groups), [len(group) for group in groups]
    if np.isnan(value := float(statistic(values))):
        return None
    rng, even_chances = np.random.default_rng(0), np.full(len(groups), 1 / len(groups))
    resampled = []
    for _ in range(RESAMPLES):
        times_drawn = rng.multinomial(len(groups), even_chances)
        resampled.append(statistic(np.repeat(values, np.repeat(times_drawn, sizes), axis=0)))
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(value, float(low), float(high), len(values))
