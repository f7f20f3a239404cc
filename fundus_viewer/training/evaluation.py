"""Scoring a model against people's outlines and verdicts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from fundus_viewer.anatomy.analysis import DOUBTFUL, Analysis, Part, called_tilted
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.batching import analyse_files
from fundus_viewer.vision.pipeline import Analyzer


@dataclass(frozen=True)
class Case:
    """An example beside the model's answer. Without a result it scores Dice 0, vCDR 0 and the wrong tilt."""

    example: Example
    analysis: Analysis

    def dice(self, part: Part) -> float | None:
        truth, found = self.example.outlines, self.analysis.outlines
        if truth is None or (part == "cup" and not truth.cup_known):
            return None
        return dice(truth.part(part), found.part(part)) if found else 0.0

    @cached_property
    def overlap(self) -> float | None:
        """The mean of the disc's and the cup's Dice."""
        known = [value for value in (self.dice("disc"), self.dice("cup")) if value is not None]
        return float(np.mean(known)) if known else None

    @property
    def vcdrs(self) -> tuple[float, float] | None:
        """The person's and the model's."""
        truth, found = self.example.outlines, self.analysis.outlines
        return None if truth is None or truth.vcdr is None else (truth.vcdr, (found.vcdr or 0.0) if found else 0.0)

    @property
    def tilt(self) -> tuple[bool, float] | None:
        truth, probability = self.example.tilted, self.analysis.tilt_probability
        if truth is None or (probability is None and self.analysis.outlines):
            return None  # a model without a classifier is not scored on tilt
        return truth, float(not truth) if probability is None else probability


class Figure(NamedTuple):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float
    photos: int


def run_cases(analyzer: Analyzer, examples: Sequence[Example], report: Reporter = silent) -> list[Case]:
    cases: dict[int, Case] = {}
    for batch in analyse_files(analyzer, iter(range(len(examples))), lambda index: examples[index].path):
        for index, outcome in batch:
            example = examples[index]
            if outcome.error:
                raise FundusError(f"{example.path}: {outcome.error}.")
            x, y = (
                example.outlines.disc.centre
                if example.outlines
                else (example.region or outcome.analyses[0].region).centre
            )
            nearest = min(outcome.analyses, key=lambda a: np.hypot(a.region.centre[0] - x, a.region.centre[1] - y))
            cases[index] = Case(example, nearest)
        report(Progress("Scoring", len(cases), len(examples)))
    return [cases[index] for index in range(len(examples))]


def auc(truth_and_score: np.ndarray) -> float:
    positive = truth_and_score[:, 0] == 1
    count = int(positive.sum())
    if count in (0, len(positive)):
        return np.nan
    return float((rankdata(truth_and_score[:, 1])[positive].mean() - (count + 1) / 2) / (len(positive) - count))


def summarise(cases: Sequence[Case]) -> dict[str, Figure]:
    """Every figure that the labels allow. Intervals come from resampling patients, or photos where unknown."""
    samples: dict[str, dict[object, list[object]]] = defaultdict(lambda: defaultdict(list))
    for number, case in enumerate(cases):
        owner = (case.example.dataset, case.example.patient) if case.example.patient else number
        for name, value in _values(case).items():
            samples[name][owner].append(value)
    figures = {
        name: _bootstrap(
            [np.array(values, float) for values in groups.values()], auc if name == "tilt_auc" else np.mean
        )
        for name, groups in samples.items()
    }
    has_tilt = any(case.analysis.tilt_probability is not None for case in cases)
    return {name: f for name, f in figures.items() if not np.isnan(f.value) and (has_tilt or "tilt" not in name)}


def _values(case: Case) -> dict[str, object]:
    analysis = case.analysis
    values: dict[str, object] = {
        "no_result": analysis.outlines is None,
        "doubtful": analysis.doubt is None or analysis.doubt >= DOUBTFUL,
    }
    for part in ("disc", "cup"):
        if (overlap := case.dice(part)) is not None:
            values |= {f"{part}_dice": overlap, f"{part}_iou": overlap / (2 - overlap)}
    if case.vcdrs:
        bias = case.vcdrs[1] - case.vcdrs[0]
        values |= {"vcdr_error": abs(bias), "vcdr_bias": bias}
    if case.tilt:
        right = called_tilted(case.tilt[1]) == case.tilt[0]
        values |= {"tilt_auc": case.tilt, "tilt_accuracy": right}
        values["tilt_sensitivity" if case.tilt[0] else "tilt_specificity"] = right
    if case.example.eye:
        values["eye_right"] = analysis.eye == case.example.eye
    return values


def _bootstrap(groups: list[np.ndarray], statistic: Callable[[np.ndarray], float]) -> Figure:
    values = np.concatenate(groups)
    if np.isnan(value := float(statistic(values))):
        return Figure(value, value, value, len(values))
    rng, sizes = np.random.default_rng(0), [len(group) for group in groups]
    draws = (rng.multinomial(len(groups), np.full(len(groups), 1 / len(groups))) for _ in range(500))
    resampled = [statistic(np.repeat(values, np.repeat(times, sizes), axis=0)) for times in draws]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Figure(value, float(low), float(high), len(values))
