"""Deciding, on held-out eyes, whether a retrained model may replace the old one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import ttest_1samp

from fundus_viewer.anatomy.combining import average_marks
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, dice
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.holding_out import MIN_HELD_OUT, Split

SIGNIFICANCE = 0.05
MIN_GAIN = 0.003
# The old model scores 1 on outlines accepted from it, so any other model loses a little there.
MAX_LOSS_ON_ACCEPTED = 0.05
MIN_DISC_DICE = 0.8
MIN_BRIER_GAIN = 0.05
MAX_VERDICTS_OVERTURNED = 0.1

Figures = dict[str, tuple[float, float]]  # old and new
_OUTLINE_MEASURES: dict[str, Callable[[Case], float | None]] = {
    "disc Dice": lambda case: case.dice("disc"),
    "cup Dice": lambda case: case.dice("cup"),
    "vCDR error": lambda case: case.vcdr_error,
}


class Verdict(NamedTuple):
    passed: bool
    why: str
    figures: Figures


class Trial(NamedTuple):
    """One held-out eye under both models."""

    old: Case
    new: Case
    patient: int

    @property
    def example(self) -> Example:
        return self.old.example

    @property
    def dice_gain(self) -> float:
        return (self.new.overlap or 0) - (self.old.overlap or 0)

    @property
    def brier_gain(self) -> float:
        return (self.old.brier_score or 0) - (self.new.brier_score or 0)


def judge_outlines(old: Sequence[Case], new: Sequence[Case], split: Split) -> Verdict:
    graded = [trial for trial in map(Trial, old, new, split.held_groups) if not trial.example.model_labelled]
    corrected = [trial for trial in graded if trial.example.corrected]
    accepted = [trial for trial in graded if not trial.example.corrected]
    figures = _outline_figures(corrected, "corrected") | _outline_figures(accepted, "accepted")

    def refusal(why: str) -> Verdict:
        return Verdict(False, why, figures)

    if (patients := _patients(corrected)) < MIN_HELD_OUT:
        return refusal(f"only {patients} held-out patients have corrected outlines; {MIN_HELD_OUT} are needed")
    gain = _mean(trial.dice_gain for trial in corrected)
    change = f"Dice on the corrected eyes changed by {gain:+.3f}"
    chance = _chance((trial.patient, trial.dice_gain) for trial in corrected)
    if gain < MIN_GAIN:
        return refusal(f"the new outlines are no better: {change}")
    if chance >= SIGNIFICANCE:
        return refusal(f"{change}, which chance could explain (p = {chance:.2f})")
    if accepted and (loss := -_mean(trial.dice_gain for trial in accepted)) > MAX_LOSS_ON_ACCEPTED:
        return refusal(f"Dice on the accepted eyes fell by {loss:.3f}")
    if not _follows_the_photos([trial.new for trial in corrected], split.learn):
        return refusal("the corrections do not seem to belong to their photos; check the imported masks")
    return Verdict(True, f"{change} (p = {chance:.2g})", figures)


def judge_tilt(old: Sequence[Case], new: Sequence[Case], split: Split) -> Verdict:
    """A gain on the verdicts that contradicted the model, without overturning what was confirmed or left standing."""
    trials = [
        trial
        for trial in map(Trial, old, new, split.held_groups)
        if trial.old.analysis.tilted is not None and trial.new.analysis.tilted is not None
    ]
    judged = [trial for trial in trials if trial.example.tilted is not None]
    contested = [trial for trial in judged if trial.example.tilted != trial.old.analysis.tilted]
    uncontested = [trial for trial in trials if trial.example.tilted in (None, trial.old.analysis.tilted)]
    figures = _figure(f"tilt Brier score, {len(judged)} verdicts", judged, lambda case: case.brier_score)

    def refusal(why: str) -> Verdict:
        return Verdict(False, why, figures)

    if _patients(contested) < MIN_HELD_OUT or len(uncontested) < MIN_HELD_OUT:
        return refusal(
            f"too few held-out tilt verdicts: {MIN_HELD_OUT} against the model are needed, and as many other eyes"
        )
    chance = _chance((trial.patient, trial.brier_gain) for trial in contested)
    if chance >= SIGNIFICANCE or _mean(trial.brier_gain for trial in contested) < MIN_BRIER_GAIN:
        return refusal(f"the tilt verdicts are not matched clearly better (p = {chance:.2f})")
    overturned = sum(trial.old.analysis.tilted != trial.new.analysis.tilted for trial in uncontested)
    if overturned / len(uncontested) > MAX_VERDICTS_OVERTURNED:
        return refusal(f"{overturned} of {len(uncontested)} uncontested tilt results were overturned")
    return Verdict(True, f"the tilt verdicts are matched better (p = {chance:.2g})", figures)


def _patients(trials: Sequence[Trial]) -> int:
    return len({trial.patient for trial in trials})


def _chance(gains: Iterable[tuple[int, float]]) -> float:
    """How often so large a mean gain would arise by chance: a one-sided t-test on the patients' means."""
    by_patient = defaultdict(list)
    for patient, gain in gains:
        by_patient[patient].append(gain)
    means = [np.mean(of_patient) for of_patient in by_patient.values()]
    if np.ptp(means) < 1e-9:  # the test is undefined without any spread
        return 0.0 if means[0] > 0 else 1.0
    return float(ttest_1samp(means, 0, alternative="greater").pvalue)


def _mean(values: Iterable[float | None]) -> float:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else np.nan


def _figure(name: str, trials: Sequence[Trial], measure: Callable[[Case], float | None]) -> Figures:
    """Nothing, where no eye has the label that the measure needs."""
    old, new = _mean(measure(trial.old) for trial in trials), _mean(measure(trial.new) for trial in trials)
    return {} if np.isnan(old) else {name: (old, new)}


def _outline_figures(trials: Sequence[Trial], status: str) -> Figures:
    figures: Figures = {}
    for name, measure in _OUTLINE_MEASURES.items():
        figures |= _figure(f"{name}, {len(trials)} {status} eyes", trials, measure)
    return figures


def _in_disc_units(marks: Marks) -> Marks:
    return marks.mapped(marks.disc.box, Box(0, 0, 100, 100))


def _follows_the_photos(cases: Sequence[Case], learn: Sequence[Example]) -> bool:
    """Labels mixed up between photos can be approached too, by drawing their average. A real gain beats that."""
    if _mean(case.dice("disc") for case in cases if case.analysis.marks) < MIN_DISC_DICE:
        return False
    taught = [_in_disc_units(each.marks) for each in learn if each.marks and each.marks.cup and not each.model_labelled]
    pairs = [
        (_in_disc_units(case.example.marks), _in_disc_units(case.analysis.marks))
        for case in cases
        if case.example.marks and case.example.marks.cup and case.analysis.marks
    ]
    if not taught or not pairs:
        return True
    blind = average_marks(taught)
    return _mean(dice(truth.cup, found.cup) - dice(truth.cup, blind.cup) for truth, found in pairs) > 0
