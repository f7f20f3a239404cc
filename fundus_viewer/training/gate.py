"""Deciding whether a retrained model may replace the old one. Each eye was tried by a fold that had not seen it."""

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
from fundus_viewer.training.folds import Fold
from fundus_viewer.training.trials import Trial

MIN_PATIENTS = 4
SIGNIFICANCE = 0.05
MIN_GAIN = 0.003
# Accepted outlines are the old model's own, so any other model loses a little there.
MAX_LOSS_ON_ACCEPTED = 0.05
MAX_VCDR_LOSS = 0.005
MAX_VCDR_SHIFT, MAX_VCDR_MOVE = 0.01, 0.02  # with and without its sign, where no grader's cup can tell right from wrong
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


def too_few_corrections(folds: Sequence[Fold]) -> Verdict | None:
    return _too_few(folds, lambda example: example.corrected, "corrected outlines")


def too_few_verdicts(folds: Sequence[Fold]) -> Verdict | None:
    return _too_few(folds, lambda example: example.contradicts, "tilt verdicts against the model")


def judge_outlines(plain: Sequence[Trial], as_seen: Sequence[Trial], folds: Sequence[Fold]) -> Verdict:
    """The network must have learned something for certain, and graders must gain by it over the style alone."""
    learned = [trial for trial in plain if trial.example.corrected]
    corrected = [trial for trial in as_seen if trial.example.corrected]
    accepted = [trial for trial in as_seen if not trial.example.corrected]
    eyes = "eyes" if as_seen is plain else "eyes, with style"
    figures = _outline_figures(corrected, f"corrected {eyes}") | _outline_figures(accepted, f"accepted {eyes}")

    def refusal(why: str) -> Verdict:
        return Verdict(False, why, figures)

    gain, gain_seen = _mean(trial.dice_gain for trial in learned), _mean(trial.dice_gain for trial in corrected)
    change = f"Dice on the corrected eyes changed by {gain:+.3f}{'' if as_seen is plain else ' without style'}"
    chance = _chance((trial.patient, trial.dice_gain) for trial in learned)
    if gain < MIN_GAIN:
        return refusal(f"the new outlines are no better: {change}")
    if chance >= SIGNIFICANCE:
        return refusal(f"{change}, which chance could explain (p = {chance:.2f})")
    if not _follows_the_photos(learned, folds):
        return refusal("the corrections do not seem to belong to their photos; check the imported masks")
    if gain_seen <= 0:
        return refusal(f"the style does as well by itself: with it, the Dice changes by {gain_seen:+.3f}")
    if accepted and (loss := -_mean(trial.dice_gain for trial in accepted)) > MAX_LOSS_ON_ACCEPTED:
        return refusal(f"Dice on the accepted eyes fell by {loss:.3f}")
    if harm := _harm_to_vcdr(corrected):
        return refusal(harm)
    with_style = f", and by {gain_seen:+.3f} with the style applied to both" if gain_seen != gain else ""
    return Verdict(True, f"{change} (p = {chance:.2g}){with_style}", figures)


def judge_tilt(all_trials: Sequence[Trial]) -> Verdict:
    """A gain on the verdicts that contradicted the model, without overturning what was confirmed or left standing."""
    trials = [trial for trial in all_trials if None not in (trial.old.analysis.tilted, trial.new.analysis.tilted)]
    judged = [trial for trial in trials if trial.example.tilted is not None]
    contested = [trial for trial in judged if trial.example.tilted != trial.old.analysis.tilted]
    uncontested = [trial for trial in trials if trial.example.tilted in (None, trial.old.analysis.tilted)]
    figures = _figure(f"tilt Brier score, {len(judged)} verdicts", judged, lambda case: case.brier_score)

    def refusal(why: str) -> Verdict:
        return Verdict(False, why, figures)

    if _patients(contested) < MIN_PATIENTS or len(uncontested) < MIN_PATIENTS:
        return refusal(f"too few tilt verdicts: {MIN_PATIENTS} against the model are needed, and as many other eyes")
    chance = _chance((trial.patient, trial.brier_gain) for trial in contested)
    if chance >= SIGNIFICANCE or _mean(trial.brier_gain for trial in contested) < MIN_BRIER_GAIN:
        return refusal(f"the tilt verdicts are not matched clearly better (p = {chance:.2f})")
    overturned = sum(trial.old.analysis.tilted != trial.new.analysis.tilted for trial in uncontested)
    if overturned / len(uncontested) > MAX_VERDICTS_OVERTURNED:
        return refusal(f"{overturned} of {len(uncontested)} uncontested tilt results were overturned")
    return Verdict(True, f"the tilt verdicts are matched better (p = {chance:.2g})", figures)


def _too_few(folds: Sequence[Fold], counts: Callable[[Example], bool], what: str) -> Verdict | None:
    tested = (pair for fold in folds for pair in zip(fold.test, fold.patients, strict=True))
    patients = len({patient for example, patient in tested if counts(example)})
    if patients >= MIN_PATIENTS:
        return None
    why = f"a test needs {what} of {MIN_PATIENTS} patients whom the model has not learned from, and has {patients}"
    return Verdict(False, why, {})


def _harm_to_vcdr(corrected: Sequence[Trial]) -> str:
    """In words; empty for none."""
    with_cups = [trial for trial in corrected if trial.example.has_cup]
    if _patients(with_cups) >= MIN_PATIENTS:
        loss = _mean(trial.new.vcdr_error for trial in with_cups) - _mean(trial.old.vcdr_error for trial in with_cups)
        return f"the vCDR's error grew by {loss:.3f}" if loss > MAX_VCDR_LOSS else ""
    both = [(trial.old.analysis.marks, trial.new.analysis.marks) for trial in corrected]
    moves = [(new.vcdr or 0) - (old.vcdr or 0) for old, new in both if old and new]
    move = _mean(map(abs, moves))
    if abs(_mean(moves)) > MAX_VCDR_SHIFT or move > MAX_VCDR_MOVE:
        return (
            f"the vCDR moved by {move:.3f} on average, and the corrections have too few cups to tell whether rightly; "
            f"outline the cups of at least {MIN_PATIENTS} patients too"
        )
    return ""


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


def _outline_figures(trials: Sequence[Trial], eyes: str) -> Figures:
    figures: Figures = {}
    for name, measure in _OUTLINE_MEASURES.items():
        figures |= _figure(f"{name}, {len(trials)} {eyes}", trials, measure)
    return figures


def _in_disc_units(marks: Marks) -> Marks:
    return marks.mapped(marks.disc.box, Box(0, 0, 100, 100))


def _follows_the_photos(trials: Sequence[Trial], folds: Sequence[Fold]) -> bool:
    """Labels mixed up between photos can be approached too, by drawing their average. A real gain beats that."""
    if _mean(trial.new.dice("disc") for trial in trials if trial.new.analysis.marks) < MIN_DISC_DICE:
        return False
    blind = [_average_taught(fold) for fold in folds]
    leads = []
    for trial in trials:
        truth, found, average = trial.example.marks, trial.new.analysis.marks, blind[trial.fold]
        if truth and truth.cup and found and average:
            cup = _in_disc_units(truth).cup
            leads.append(dice(cup, _in_disc_units(found).cup) - dice(cup, average.cup))
    return not leads or _mean(leads) > 0


def _average_taught(fold: Fold) -> Marks | None:
    taught = [_in_disc_units(example.marks) for example in fold.learn if example.marks and example.marks.cup]
    return average_marks(taught) if taught else None
