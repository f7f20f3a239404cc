"""Keeping a patient's photos together when photos are set aside for validation."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from fundus_viewer.photos.likeness import SAME_EYE, vessel_pattern
from fundus_viewer.training.examples import Example


def group_examples(examples: Sequence[Example]) -> list[int]:
    """A number per example, shared by one patient's photos and by near-duplicates of an unknown patient's."""
    owners = [(each.dataset, each.patient) if each.patient else str(each.path) for each in examples]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
    codes = np.array([numbers[owner] for owner in owners])
    linked = codes[:, None] == codes
    unknown = np.array([not example.patient for example in examples])
    if unknown.any():
        either_unknown = unknown[:, None] | unknown
        linked |= either_unknown & _look_alike(examples)
    _, groups = connected_components(linked, directed=False)
    return groups.tolist()


def assign_folds(examples: Sequence[Example], folds: int, seed: int) -> list[int]:
    """Each example's fold: whole groups, dealt so that every data set and tilt label is spread evenly."""
    strata = [(example.dataset, bool(example.tilted)) for example in examples]
    return deal_groups(group_examples(examples), strata, folds, seed)


def split_off(examples: Sequence[Example], assigned: Sequence[int], fold: int) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and the fold's own."""
    dealt = list(zip(examples, assigned, strict=True))
    return [each for each, its_fold in dealt if its_fold != fold], [
        each for each, its_fold in dealt if its_fold == fold
    ]


def deal_groups(groups: Sequence[int], strata: Sequence[tuple[Any, ...]], folds: int, seed: int) -> list[int]:
    """The fold of each item. A group stays whole, and counts as of its highest stratum."""
    members: dict[int, list[int]] = defaultdict(list)
    for index, label in enumerate(groups):
        members[label].append(index)
    in_order = list(members.values())
    fold_sizes: dict[tuple[Any, ...], np.ndarray] = defaultdict(lambda: np.zeros(folds))  # by stratum
    assigned = np.zeros(len(groups), int)
    for number in np.random.default_rng(seed).permutation(len(in_order)):
        group = in_order[number]
        in_stratum = fold_sizes[max(strata[index] for index in group)]
        in_all = np.sum(list(fold_sizes.values()), axis=0)
        _, _, smallest_fold = min(zip(in_stratum, in_all, range(folds), strict=True))
        assigned[group] = smallest_fold
        in_stratum[smallest_fold] += len(group)
    return assigned.tolist()


def _look_alike(examples: Sequence[Example]) -> np.ndarray:
    """For each pair, whether their vessels match, as they are or mirrored."""
    patterns = np.stack([vessel_pattern(each.read(), each.marks.disc if each.marks else None) for each in examples])
    plain, mirrored = patterns.reshape(len(examples), -1), np.flip(patterns, axis=2).reshape(len(examples), -1)
    return np.maximum(plain @ plain.T, plain @ mirrored.T) >= SAME_EYE
