"""Putting together where several graders have placed a finding, or the fovea."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from fundus_viewer.anatomy.lesions import DEGREES_AN_HOUR, Lesion, beyond_disc, clock_degrees
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.study.revisions import OUT_OF_VIEW, FoveaVerdict, Grading

SAME_ATROPHY = 0.25  # of the disc's area
SAME_FOVEA = 0.5  # of the disc's height


def agreed_lesions(by_grader: Mapping[str, Sequence[Lesion]], outlined: Grading | None) -> list[Lesion]:
    """Of one finding. Two graders' spots within an hour are one, at their mean. `outlined` gives the disc."""
    patches, spots = [], list[list[Lesion]]()  # each spot as every grader has placed it
    for grader, lesions in by_grader.items():
        patches += [replace(lesion, drawn_by=grader) for lesion in lesions if not lesion.is_spot]
        own = [lesion for lesion in lesions if lesion.is_spot]
        pairs = _paired(own, [_mean_spot(spot) for spot in spots], outlined)
        for number, lesion in enumerate(own):
            if number in pairs:
                spots[pairs[number]].append(lesion)
            else:
                spots.append([lesion])
    return patches + list(map(_mean_spot, spots))


def are_placed_apart(by_grader: Mapping[str, Sequence[Lesion]], outlined: Grading | None) -> bool:
    if outlined is None or outlined.marks is None:
        return False
    disc = outlined.marks.disc
    for first, second in combinations(by_grader.values(), 2):
        if first[0].is_spot:
            is_apart = len(_paired(first, second, outlined)) < max(len(first), len(second))
        else:
            is_apart = abs(beyond_disc(first, disc).area - beyond_disc(second, disc).area) > SAME_ATROPHY * disc.area
        if is_apart:
            return True
    return False


def agreed_fovea(given: Collection[FoveaVerdict], outlined: Grading | None) -> FoveaVerdict | None:
    """None where they need a ruling."""
    if len(given) == 1:
        return next(iter(given))
    places = sorted(place for place in given if isinstance(place, tuple))
    if OUT_OF_VIEW in given or not places:
        return None
    if outlined is None or outlined.measurements is None:  # nobody has finished, so there is nothing to rule on yet
        return _mean(places)
    farthest = max(math.dist(*pair) for pair in combinations(places, 2))
    return _mean(places) if farthest <= SAME_FOVEA * outlined.measurements.disc_height else None


def have_changed(seen: Collection[Lesion], now: Collection[Lesion]) -> bool:
    """To the pixel, since turning a photo changes the last digits."""
    before, after = ({np.round(lesion.points).tobytes() for lesion in lesions} for lesions in (seen, now))
    return before != after


def _paired(first: Sequence[Lesion], second: Sequence[Lesion], outlined: Grading | None) -> dict[int, int]:
    """For the number of each first spot that has one within an hour, the second's. The closest are paired first."""
    if outlined is None or (disc := outlined.measurements) is None:
        return {}
    own, theirs = ([clock_degrees(spot.place, disc, outlined.stretch) for spot in spots] for spots in (first, second))
    gaps = sorted((abs(math.remainder(a - b, 360)), i, j) for i, a in enumerate(own) for j, b in enumerate(theirs))
    pairs: dict[int, int] = {}
    for gap, i, j in gaps:
        if gap <= DEGREES_AN_HOUR and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def _mean_spot(spots: Sequence[Lesion]) -> Lesion:
    return Lesion(spots[0].finding, (_mean([spot.place for spot in spots]),))


def _mean(places: Sequence[Point]) -> Point:
    x, y = np.mean(places, axis=0).tolist()
    return x, y
