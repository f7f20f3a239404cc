"""Dividing the patients so that each is tested by a network that has not learned from them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from fundus_viewer.style.lessons import picture_digest
from fundus_viewer.training.examples import Example
from fundus_viewer.training.grouping import deal_groups

FOLDS = 4


class Fold(NamedTuple):
    learn: list[Example]
    test: list[Example]
    patients: list[int]  # for each of `test`, whose it is


def make_folds(examples: Sequence[Example], patients: Sequence[int], already_learned: Collection[str]) -> list[Fold]:
    """A patient whom the old model has learned from would flatter both it and the new one, so is never tested."""
    whose = list(zip(examples, patients, strict=True))
    known = {patient for example, patient in whose if picture_digest(example.picture) in already_learned}
    new = [(example, patient) for example, patient in whose if patient not in known]
    strata = [(example.corrected, example.contradicts) for example, _ in new]
    new_patients = [patient for _, patient in new]
    fold_of = dict(zip(new_patients, deal_groups(new_patients, strata, FOLDS, seed=0), strict=True))
    return [
        Fold(
            learn=[example for example, patient in whose if fold_of.get(patient) != number],
            test=[example for example, patient in whose if fold_of.get(patient) == number],
            patients=[patient for _, patient in whose if fold_of.get(patient) == number],
        )
        for number in sorted(set(fold_of.values()))
    ]
