"""Deciding, on held-out eyes, whether a retrained model may replace the old one."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import ttest_1samp

from fundus_viewer.anatomy.analysis import Outlines, called_tilted
from fundus_viewer.anatomy.edits import average_outlines
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.queue import HELD_OUT_SHARE, MIN_HELD_OUT

SIGNIFICANCE = 0.05
MIN_GAIN = 0.003
# The old model scores 1 on outlines accepted from it, so any other model loses a little there.
MAX_LOSS_ON_ACCEPTED = 0.05
MIN_DISC_DICE = 0.8
MAX_VERDICTS_OVERTURNED = 0.1


class Verdict(NamedTuple):
    passed: bool
    why: str
    figures: dict[str, tuple[float, float]]  # old and new


class Split(NamedTuple):
    learn: list[Example]
    held: list[Example]
    held_groups: list[int]


def split(examples: Sequence[Example], groups: Sequence[int], earlier: Mapping[str, bool]) -> Split:
    """Hold out a share of the patients. What an earlier run held out, or learned from, stays on its side."""
    members = defaultdict(list)
    for example, group in zip(examples, groups, strict=True):
        members[group].append(example)
    held: dict[int, bool] = {}
    strata = defaultdict(list)
    for group, its in members.items():
        if sides := {earlier[e.picture] for e in its if e.picture in earlier}:
            held[group] = all(sides)
        strata[any(e.corrected for e in its), any(e.contradicts for e in its)].append(group)
    for its_groups in strata.values():
        wanted = max(round(HELD_OUT_SHARE * len(its_groups)), min(MIN_HELD_OUT, (len(its_groups) + 1) // 2))
        new = sorted(
            (g for g in its_groups if g not in held),
            key=lambda g: hashlib.sha256(members[g][0].picture.encode()).digest(),
        )
        lacking = wanted - sum(held.get(group, False) for group in its_groups)
        held |= {group: rank < lacking for rank, group in enumerate(new)}
    # A held-out eye whose patient turns out to have been learned from is used for neither.
    learn = [e for group, its in members.items() if not held[group] for e in its if not earlier.get(e.picture)]
    tested = [(e, group) for group, its in members.items() if held[group] for e in its]
    return Split(learn, [e for e, _ in tested], [group for _, group in tested])


def _chance(gains: Sequence[float], groups: Sequence[int]) -> float:
    """How often so large a mean gain would arise by chance: a one-sided t-test on the patients' means."""
    means = [np.mean([gain for gain, its in zip(gains, groups, strict=True) if its == group]) for group in set(groups)]
    if np.ptp(means) < 1e-9:
        return float(means[0] <= 0)
    return float(ttest_1samp(means, 0, alternative="greater").pvalue)


def _mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else np.nan


def _outline_figures(old: Sequence[Case], new: Sequence[Case], label: str) -> dict[str, tuple[float, float]]:
    measures = {
        "disc Dice": lambda case: case.dice("disc"),
        "cup Dice": lambda case: case.dice("cup"),
        "vCDR error": lambda case: case.vcdrs and abs(case.vcdrs[0] - case.vcdrs[1]),
    }
    figures = {
        f"{name}, {len(old)} {label} eyes": (_mean([of(case) for case in old]), _mean([of(case) for case in new]))
        for name, of in measures.items()
    }
    return {name: pair for name, pair in figures.items() if not np.isnan(pair[0])}


def judge_outlines(old: Sequence[Case], new: Sequence[Case], parts: Split) -> Verdict:
    graded = [index for index, example in enumerate(parts.held) if not example.model_labelled]
    corrected = [index for index in graded if parts.held[index].corrected]
    accepted = [index for index in graded if not parts.held[index].corrected]
    figures: dict[str, tuple[float, float]] = {}
    for label, indexes in (("corrected", corrected), ("accepted", accepted)):
        figures |= _outline_figures([old[i] for i in indexes], [new[i] for i in indexes], label)
    gain = {index: (new[index].overlap or 0) - (old[index].overlap or 0) for index in graded}
    groups = [parts.held_groups[index] for index in corrected]
    if len(set(groups)) < MIN_HELD_OUT:
        return Verdict(
            False,
            f"only {len(set(groups))} held-out patients have corrected outlines; {MIN_HELD_OUT} are needed",
            figures,
        )
    gains = [gain[index] for index in corrected]
    change, chance = f"Dice on the corrected eyes changed by {np.mean(gains):+.3f}", _chance(gains, groups)
    if np.mean(gains) < MIN_GAIN:
        return Verdict(False, f"the new outlines are no better: {change}", figures)
    if chance >= SIGNIFICANCE:
        return Verdict(False, f"{change}, which chance could explain (p = {chance:.2f})", figures)
    if accepted and (loss := -np.mean([gain[index] for index in accepted])) > MAX_LOSS_ON_ACCEPTED:
        return Verdict(False, f"Dice on the accepted eyes fell by {loss:.3f}", figures)
    if not _follows_the_photos([new[index] for index in corrected], parts.learn):
        return Verdict(
            False, "the corrections do not seem to belong to their photos; check the imported masks", figures
        )
    return Verdict(True, f"{change} (p = {chance:.2g})", figures)


def _in_disc_units(outlines: Outlines) -> Outlines:
    box = outlines.disc.box
    return outlines.transformed(
        (100 / box.width, 100 / box.height), (-100 * box.left / box.width, -100 * box.top / box.height)
    )


def _follows_the_photos(cases: Sequence[Case], learn: Sequence[Example]) -> bool:
    """Labels mixed up between photos can be approached too, by drawing their average. A real gain beats that."""
    if _mean([case.dice("disc") for case in cases if case.analysis.outlines]) < MIN_DISC_DICE:
        return False
    taught = [_in_disc_units(e.outlines) for e in learn if e.outlines and e.outlines.cup and not e.model_labelled]
    pairs = [
        (_in_disc_units(case.example.outlines), _in_disc_units(case.analysis.outlines))
        for case in cases
        if case.example.outlines and case.example.outlines.cup and case.analysis.outlines
    ]
    if not taught or not pairs:
        return True
    blind = average_outlines(taught)
    return _mean([dice(truth.cup, found.cup) - dice(truth.cup, blind.cup) for truth, found in pairs]) > 0


def judge_tilt(old: Sequence[Case], new: Sequence[Case], parts: Split) -> Verdict:
    """A gain on the verdicts that contradicted the model, without overturning what was confirmed or left standing."""
    gains, groups, overturned, errors = [], [], [], []
    for before, after, group in zip(old, new, parts.held_groups, strict=True):
        was, now, truth = before.analysis.tilt_probability, after.analysis.tilt_probability, before.example.tilted
        if was is None or now is None:
            continue
        if truth is not None:
            errors.append(((was - truth) ** 2, (now - truth) ** 2))
        if truth is None or truth == called_tilted(was):
            overturned.append(called_tilted(was) != called_tilted(now))
        else:
            gains.append(errors[-1][0] - errors[-1][1])
            groups.append(group)
    figures = {f"tilt Brier score, {len(errors)} verdicts": tuple(np.mean(errors, axis=0).tolist())} if errors else {}
    if len(set(groups)) < MIN_HELD_OUT or len(overturned) < MIN_HELD_OUT:
        return Verdict(
            False,
            f"too few held-out tilt verdicts: {MIN_HELD_OUT} against the model are needed, and as many other eyes",
            figures,
        )
    if (chance := _chance(gains, groups)) >= SIGNIFICANCE or np.mean(gains) < 0.05:
        return Verdict(False, f"the tilt verdicts are not matched clearly better (p = {chance:.2f})", figures)
    if np.mean(overturned) > MAX_VERDICTS_OVERTURNED:
        return Verdict(
            False, f"{sum(overturned)} of {len(overturned)} uncontested tilt results were overturned", figures
        )
    return Verdict(True, f"the tilt verdicts are matched better (p = {chance:.2g})", figures)
