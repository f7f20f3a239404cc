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
    if len(by_grader) == 1:
        [lesions] = by_grader.values()
        return list(lesions)
    patches, spots = [], list[dict[str, Lesion]]()  # each spot as it was placed, by grader
    for grader, lesions in by_grader.items():
        patches += [replace(lesion, drawn_by=grader) for lesion in lesions if not lesion.is_spot]
        for lesion in (lesion for lesion in lesions if lesion.is_spot):
            free = (spot for spot in spots if grader not in spot)
            if same := next((spot for spot in free if _has_match(lesion, spot.values(), outlined)), None):
                same[grader] = lesion
            else:
                spots.append({grader: lesion})
    return patches + [_mean_spot(list(spot.values())) for spot in spots]


def are_placed_apart(by_grader: Mapping[str, Sequence[Lesion]], outlined: Grading | None) -> bool:
    if outlined is None or outlined.marks is None:
        return False
    disc = outlined.marks.disc
    for first, second in combinations(by_grader.values(), 2):
        if first[0].is_spot:
            matches = [_has_match(spot, second, outlined) for spot in first]
            is_apart = not all(matches + [_has_match(spot, first, outlined) for spot in second])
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
    if OUT_OF_VIEW in given or not (places and outlined and outlined.measurements):
        return None
    farthest = max(math.dist(*pair) for pair in combinations(places, 2))
    return _mean(places) if farthest <= SAME_FOVEA * outlined.measurements.disc_height else None


def _has_match(spot: Lesion, others: Collection[Lesion], outlined: Grading | None) -> bool:
    if outlined is None or outlined.measurements is None:
        return False
    own, *theirs = (clock_degrees(each.place, outlined.measurements, outlined.stretch) for each in (spot, *others))
    return any(abs(math.remainder(own - other, 360)) <= DEGREES_AN_HOUR for other in theirs)


def _mean_spot(spots: Sequence[Lesion]) -> Lesion:
    return Lesion(spots[0].finding, (_mean([spot.place for spot in spots]),))


def _mean(places: Sequence[Point]) -> Point:
    x, y = np.mean(places, axis=0).tolist()
    return x, y
