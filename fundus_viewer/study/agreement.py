"""How well graders agree with each other and with the model."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import Outlines, Part, called_tilted
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.study.packing import unpack_outlines
from fundus_viewer.study.ruling import final_gradings
from fundus_viewer.study.store import Study


class Reading(NamedTuple):
    reader: str
    assisted: bool | None  # None for the model
    outlines: Outlines | None  # None: ungradable
    tilted: bool | None


@dataclass(frozen=True)
class Agreement:
    first: str
    second: str
    condition: str  # assisted, unassisted or mixed
    vcdrs: np.ndarray  # a row per eye, a column per reader
    figures: dict[str, float | None]


def icc(ratings: np.ndarray) -> float | None:
    """ICC(2,1) of Shrout and Fleiss: two-way random effects, absolute agreement, single rater."""
    eyes, raters = ratings.shape
    if eyes < 3:
        return None
    between_eyes = raters * ratings.mean(axis=1).var(ddof=1)
    between_raters = eyes * ratings.mean(axis=0).var(ddof=1)
    residuals = ratings - ratings.mean(axis=0) - ratings.mean(axis=1, keepdims=True) + ratings.mean()
    error = (residuals**2).sum() / ((eyes - 1) * (raters - 1))
    total = between_eyes + (raters - 1) * error + raters * (between_raters - error) / eyes
    return float((between_eyes - error) / total) if total > 1e-12 else None


def kappa(verdicts: np.ndarray) -> float | None:
    """Cohen's kappa for two columns of yes or no; undefined when nobody's answer ever varies."""
    if not len(verdicts):
        return None
    first, second = verdicts.mean(axis=0)
    by_chance = first * second + (1 - first) * (1 - second)
    return None if by_chance == 1 else float(((verdicts[:, 0] == verdicts[:, 1]).mean() - by_chance) / (1 - by_chance))


def bland_altman(ratings: np.ndarray) -> tuple[float, float, float] | None:
    """The mean of first less second, and the 95% limits of agreement."""
    if len(ratings) < 2:
        return None
    differences = ratings[:, 0] - ratings[:, 1]
    bias, spread = float(differences.mean()), 1.96 * float(differences.std(ddof=1))
    return bias, bias - spread, bias + spread


def agreements(study: Study) -> list[Agreement]:
    """For each pair of readers, apart by whether they had a proposal on show: accepting one agrees trivially."""
    heads = study.heads()
    pairs: dict[tuple[str, str, str], list[tuple[Reading, Reading]]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for entry in study.entries():
        # One person's two copies of a grading count once.
        finals = {
            head.grader.casefold(): head
            for head in sorted(final_gradings(heads.get(entry.id, ())), key=lambda h: h.depth)
        }
        analysis = study.analysis(entry.id) if finals else None
        readings = []
        for name, head in sorted(finals.items()):
            grading = head.grading
            outlines = None if grading.status == "ungradable" else grading.outlines
            reading = Reading(spellings.setdefault(name, head.grader), grading.basis != "", outlines, grading.tilted)
            readings.append(reading)
            if analysis:
                proposed = unpack_outlines(grading.proposal) or analysis.outlines
                model = Reading(
                    f"model {grading.model or analysis.model}",
                    None,
                    proposed,
                    called_tilted(analysis.tilt_probability),
                )
                pairs[reading.reader, model.reader, _condition(reading, model)].append((reading, model))
        for first, second in combinations(readings, 2):
            pairs[first.reader, second.reader, _condition(first, second)].append((first, second))
    flag = study.settings().vcdr_flag
    order = sorted(pairs, key=lambda key: (pairs[key][0][1].assisted is None, key))
    return [_agreement(key, pairs[key], flag) for key in order]


def _condition(first: Reading, second: Reading) -> str:
    assisted = {first.assisted, second.assisted} - {None}
    return "mixed" if len(assisted) > 1 else "assisted" if assisted.pop() else "unassisted"


def _agreement(key: tuple[str, str, str], pairs: list[tuple[Reading, Reading]], flag: float) -> Agreement:
    outlined = [(a.outlines, b.outlines) for a, b in pairs if a.outlines and b.outlines]
    with_cups = [(a, b) for a, b in outlined if a.cup_known and b.cup_known]
    vcdrs = np.array([(a.vcdr, b.vcdr) for a, b in with_cups], float).reshape(-1, 2)
    tilts = np.array([(a.tilted, b.tilted) for a, b in pairs if None not in (a.tilted, b.tilted)], bool)
    bias, low, high = bland_altman(vcdrs) or (None, None, None)

    def mean_dice(part: Part, outlines: list[tuple[Outlines, Outlines]]) -> float | None:
        return float(np.mean([dice(a.part(part), b.part(part)) for a, b in outlines])) if outlines else None

    figures = {
        "eyes": len(pairs),
        "vcdr_icc": icc(vcdrs),
        "vcdr_bias": bias,
        "limit_low": low,
        "limit_high": high,
        "disc_dice": mean_dice("disc", outlined),
        "cup_dice": mean_dice("cup", with_cups),
        "flag_kappa": kappa(vcdrs.round(3) >= flag),
        "tilt_kappa": kappa(tilts),
        "gradable_kappa": kappa(np.array([(a.outlines is None, b.outlines is None) for a, b in pairs])),
    }
    return Agreement(*key, vcdrs, figures)
