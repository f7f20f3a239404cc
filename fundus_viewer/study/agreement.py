"""How well graders agree with each other and with the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.study.proposal import Proposal, propose_plainly
from fundus_viewer.study.revisions import Grading, Revision
from fundus_viewer.study.ruling import final_gradings
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.statistics import bland_altman, icc, kappa
from fundus_viewer.study.store import Study

MODEL = "model "  # before its id, in place of a grader's name


class Rating(NamedTuple):
    """What one grader, or one model, made of one eye."""

    reader: str
    assisted: bool | None  # None for a model
    marks: Marks | None  # None: ungradable
    tilted: bool | None
    settings: Settings  # of the eye's study

    @property
    def is_flagged(self) -> bool | None:
        vcdr = self.marks.vcdr if self.marks else None
        return None if vcdr is None else self.settings.flags_vcdr(vcdr)


class Pairing(NamedTuple):
    """Two readers under one condition. Pairs of people sort first."""

    is_with_model: bool
    first: str
    second: str
    condition: str  # assisted, unassisted or mixed


@dataclass(frozen=True)
class Agreement:
    first: str
    second: str
    condition: str
    vcdrs: np.ndarray  # a row per eye, a column per reader
    figures: dict[str, float | None]


def agreements(studies: Sequence[Study]) -> list[Agreement]:
    """For each pair of readers, apart by whether they had a proposal on show: accepting one agrees trivially."""
    pairs: dict[Pairing, list[tuple[Rating, Rating]]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for first, second in (pair for study in studies for pair in _paired_ratings(study, spellings)):
        pairing = Pairing(second.assisted is None, first.reader, second.reader, _condition(first, second))
        pairs[pairing].append((first, second))
    return [_agreement(pairing, pairs[pairing]) for pairing in sorted(pairs)]


def _paired_ratings(study: Study, spellings: dict[str, str]) -> Iterator[tuple[Rating, Rating]]:
    heads, perspective = study.heads(), study.perspective()
    for entry in study.entries():
        finals = _one_for_each_grader(heads.get(entry.key, ()))
        if not finals:
            continue
        proposal = propose_plainly(entry, perspective)
        ratings = []
        for head in finals:
            name, grading = spellings.setdefault(head.grader.casefold(), head.grader), head.grading
            rating = Rating(name, grading.started_from != "", grading.marks, grading.tilted, perspective.settings)
            ratings.append(rating)
            if proposal:
                yield rating, _models_rating(proposal, grading, perspective.settings)
        yield from combinations(ratings, 2)


def _one_for_each_grader(heads: Sequence[Revision]) -> list[Revision]:
    """Of one person's two copies of a grading, the one with more revisions counts."""
    furthest = {head.grader.casefold(): head for head in sorted(final_gradings(heads), key=lambda head: head.depth)}
    return [furthest[name] for name in sorted(furthest)]


def _models_rating(proposal: Proposal, grading: Grading, settings: Settings) -> Rating:
    """The plain model's: as this grader had it on show, else as the study has it."""
    if grading.style or not grading.proposal:
        return Rating(MODEL + proposal.model, None, proposal.marks, proposal.tilted, settings)
    return Rating(MODEL + grading.model, None, grading.proposal, proposal.tilted, settings)


def _condition(first: Rating, second: Rating) -> str:
    assisted = {first.assisted, second.assisted} - {None}
    if len(assisted) > 1:
        return "mixed"
    return "assisted" if assisted == {True} else "unassisted"


def _agreement(pairing: Pairing, pairs: list[tuple[Rating, Rating]]) -> Agreement:
    outlined = [(a.marks, b.marks) for a, b in pairs if a.marks and b.marks]
    with_cups = [(a, b) for a, b in outlined if a.knows("cup") and b.knows("cup")]
    vcdrs = np.array([(a.vcdr, b.vcdr) for a, b in with_cups], float).reshape(-1, 2)
    flags = [(a.is_flagged, b.is_flagged) for a, b in pairs if None not in (a.is_flagged, b.is_flagged)]
    tilts = [(a.tilted, b.tilted) for a, b in pairs if a.tilted is not None and b.tilted is not None]
    gradable = [(a.marks is not None, b.marks is not None) for a, b in pairs]
    bias, low, high = bland_altman(vcdrs) or (None, None, None)
    figures = {
        "eyes": len(pairs),
        "vcdr_icc": icc(vcdrs),
        "vcdr_bias": bias,
        "limit_low": low,
        "limit_high": high,
        "disc_dice": _mean([dice(a.disc, b.disc) for a, b in outlined]),
        "cup_dice": _mean([dice(a.cup, b.cup) for a, b in with_cups]),
        "flag_kappa": kappa(np.array(flags)),
        "tilt_kappa": kappa(np.array(tilts)),
        "gradable_kappa": kappa(np.array(gradable)),
    }
    return Agreement(pairing.first, pairing.second, pairing.condition, vcdrs, figures)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
