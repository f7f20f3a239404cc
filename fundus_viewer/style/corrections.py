"""What one camera's lessons say that an eye's disc and cup need, as far as the evidence goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style import harmonics
from fundus_viewer.style.eyes import Traits
from fundus_viewer.style.lessons import Departure, Lesson
from fundus_viewer.style.likeness import hardness
from fundus_viewer.style.regression import CLOSE_ENOUGH, Fit, Observations, fit

# How far experts' harmonics scatter about the model's, on the train splits.
_USUAL_DISC_SCATTER = np.array([0.025, 0.022, 0.018, 0.014, 0.012, 0.008, 0.008])
_USUAL_CUP_SCATTER = np.array([0.04, 0.035, 0.027, 0.017, 0.012, 0.008, 0.008])
_SIZE, _SHAPE = slice(0, 1), slice(1, harmonics.COUNT)
SIZE_NOISE_SHARE, SHAPE_NOISE_SHARE = 0.5, 1.0
ROOM_SLOPE, LEAST_ROOM = 1.4, 0.3
OWN_EVIDENCE, OTHERS_EVIDENCE, MOST_FROM_OTHERS = 0.8, 0.3, 6
BURDEN_OF_PROOF, BURDEN_GROWTH = 1.4, 0.6  # the more lessons, the more evidence chance alone can give


class Corrections(NamedTuple):
    """Harmonics, with a row for each eye."""

    disc: Floats
    cup: Floats


class Room(NamedTuple):
    """Graders who draw smaller cups take most from the large ones, and the others add most to the small ones."""

    usual_vcdr: float
    slope: float

    @classmethod
    def of(cls, lessons: Sequence[Lesson], vcdrs: Floats) -> "Room":
        growth = sum(np.tanh(lesson.cup.harmonics[harmonics.SIZE] / CLOSE_ENOUGH) for lesson in lessons if lesson.cup)
        return cls(float(vcdrs.mean()), -ROOM_SLOPE * np.sign(growth))

    def at(self, vcdrs: Floats) -> Floats:
        """How many times the usual change in size a cup gets."""
        return np.maximum(1 + self.slope * (vcdrs - self.usual_vcdr), LEAST_ROOM)


class Learned(NamedTuple):
    weights: Corrections  # an eye's likeness to the lessons, times these, is what it needs
    room: Room
    left_out: Corrections  # what each lesson's eye would get from the others

    def for_eyes(self, eyes: Traits, likeness: Floats) -> Corrections:
        cup = likeness @ self.weights.cup
        cup[:, harmonics.SIZE] *= self.room.at(eyes.vcdr)
        return Corrections(likeness @ self.weights.disc, cup)


def learn(lessons: Sequence[Lesson], traits: Traits, likeness: Floats) -> Learned:
    room, discs, cups = Room.of(lessons, traits.vcdr), [each.disc for each in lessons], [each.cup for each in lessons]
    disc = _fit_mark(discs, likeness, hardness(traits), _USUAL_DISC_SCATTER, np.ones(len(lessons)))
    cup = _fit_mark(cups, likeness, hardness(traits), _USUAL_CUP_SCATTER, room.at(traits.vcdr))
    of_disc, of_cup = _amounts(np.array([disc.evidence, cup.evidence]), len(lessons))
    return Learned(
        weights=Corrections(disc.weights * of_disc, cup.weights * of_cup),
        room=room,
        left_out=Corrections(disc.left_out * of_disc, cup.left_out * of_cup),
    )


def _fit_mark(
    changes: Sequence[Departure | None], likeness: Floats, hardnesses: Floats, usual_scatter: Floats, rooms: Floats
) -> Fit:
    """Size and shape are fitted apart, so that a slip in one does not discredit the other."""
    shape = len(changes), harmonics.COUNT
    whole = Fit(weights=np.zeros(shape), left_out=np.zeros(shape), evidence=np.zeros(harmonics.COUNT))
    known = {number: change for number, change in enumerate(changes) if change}
    if len(known) < 2:
        return whole
    rows, values = list(known), np.array([change.harmonics for change in known.values()])
    unmoved = np.array([change.unmoved for change in known.values()])
    for_shape = likeness[np.ix_(rows, rows)]
    for_size = for_shape * np.outer(rooms[rows], rooms[rows])
    for part, kernel, noise_share in ((_SIZE, for_size, SIZE_NOISE_SHARE), (_SHAPE, for_shape, SHAPE_NOISE_SHARE)):
        seen = Observations(values[:, part], hardnesses[rows], unmoved)
        fitted = fit(kernel, seen, usual_scatter[part], noise_share)
        whole.weights[rows, part], whole.left_out[rows, part], whole.evidence[part] = fitted
    whole.weights[:, harmonics.SIZE] *= rooms
    return whole


def _amounts(evidence: Floats, lessons: int) -> Floats:
    """How much of each harmonic to apply: the chance that it is a real habit, given its evidence.

    Graders who differ from the model in one way are likelier to in another, so the others' evidence counts a little.
    """
    in_favour = np.maximum(evidence, 0)
    from_others = np.minimum(in_favour.sum() - in_favour, MOST_FROM_OTHERS)
    burden = BURDEN_OF_PROOF + BURDEN_GROWTH * np.log(lessons)
    log_odds = OWN_EVIDENCE * in_favour + OTHERS_EVIDENCE * from_others - burden
    return np.where(evidence > 0, 1 / (1 + np.exp(-log_odds)), 0)
