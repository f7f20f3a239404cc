"""Choosing the eyes that a retraining run does not learn from, so that the gate can test on them."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fundus_viewer.training.examples import Example

HELD_OUT_SHARE = 0.3
MIN_HELD_OUT = 4  # patients


class Split(NamedTuple):
    learn: list[Example]
    held: list[Example]
    held_groups: list[int]  # for each of `held`, which patient it is of


def hold_out(examples: Sequence[Example], groups: Sequence[int], earlier: Mapping[str, bool]) -> Split:
    """Hold out a share of the patients. What an earlier run held out, or learned from, stays on its side."""
    members: dict[int, list[Example]] = defaultdict(list)
    for example, group in zip(examples, groups, strict=True):
        members[group].append(example)
    is_held = _sides(members, earlier)
    split = Split([], [], [])
    for group, eyes in members.items():
        if is_held[group]:
            split.held.extend(eyes)
            split.held_groups.extend(group for _ in eyes)
        else:  # a held-out eye whose patient turns out to have been learned from is used for neither
            split.learn.extend(eye for eye in eyes if not earlier.get(eye.picture))
    return split


def _sides(members: Mapping[int, list[Example]], earlier: Mapping[str, bool]) -> dict[int, bool]:
    """Whether each group is held out. Corrections and contradicted verdicts each get their share."""
    is_held: dict[int, bool] = {}
    strata = defaultdict(list)
    for group, eyes in members.items():
        if earlier_sides := {earlier[eye.picture] for eye in eyes if eye.picture in earlier}:
            is_held[group] = all(earlier_sides)
        strata[any(eye.corrected for eye in eyes), any(eye.contradicts for eye in eyes)].append(group)

    def lot(group: int) -> bytes:
        return hashlib.sha256(members[group][0].picture.encode()).digest()

    for stratum in strata.values():
        half = (len(stratum) + 1) // 2
        wanted = max(round(HELD_OUT_SHARE * len(stratum)), min(MIN_HELD_OUT, half))
        lacking = wanted - sum(is_held.get(group, False) for group in stratum)
        newcomers = sorted((group for group in stratum if group not in is_held), key=lot)
        is_held |= {group: rank < lacking for rank, group in enumerate(newcomers)}
    return is_held
