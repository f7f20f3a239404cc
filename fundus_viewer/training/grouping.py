"""Keeping a patient's photos together when photos are set aside for validation."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from fundus_viewer.photos.likeness import SAME_EYE, vessel_pattern
from fundus_viewer.training.examples import Example


def group_examples(examples: Sequence[Example]) -> list[int]:
    """A number per example, shared by one patient's photos and by near-duplicates of an unknown patient's."""
    owners = [(e.dataset, e.patient) if e.patient else str(e.path) for e in examples]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
    codes = np.array([numbers[owner] for owner in owners])
    linked = codes[:, None] == codes
    unknown = np.array([not example.patient for example in examples])
    if unknown.any():
        patterns = np.stack([vessel_pattern(e.read(), e.outlines.disc if e.outlines else None) for e in examples])
        flat, mirrored = patterns.reshape(len(examples), -1), patterns[:, :, ::-1].reshape(len(examples), -1)
        alike = cv2.max(flat @ flat.T, flat @ mirrored.T) >= SAME_EYE
        linked |= alike & (unknown[:, None] | unknown)
    return connected_components(linked, directed=False)[1].tolist()


def assign_folds(examples: Sequence[Example], folds: int, seed: int) -> list[int]:
    """Each example's fold: whole groups, dealt so that every data set and tilt label is spread evenly."""
    members: dict[int, list[int]] = defaultdict(list)
    for index, label in enumerate(group_examples(examples)):
        members[label].append(index)
    groups = list(members.values())
    counts: dict[tuple[str, bool], np.ndarray] = defaultdict(lambda: np.zeros(folds))
    assigned = np.zeros(len(examples), int)
    for number in np.random.default_rng(seed).permutation(len(groups)):
        group = groups[number]
        stratum = counts[examples[group[0]].dataset, any(examples[index].tilted for index in group)]
        fold = int(np.argmin(stratum + 1e-6 * sum(counts.values())))
        assigned[group] = fold
        stratum[fold] += len(group)
    return assigned.tolist()
