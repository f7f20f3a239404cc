"""What a style knows of the plain model's results, for many eyes at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import msgpack

from fundus_viewer.anatomy.outline import Floats, OutlineStack
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.harmonics import SIDES, WIDENING, harmonics_of

CROP_FROM = 0.3  # of a photo's height; where the disc fills more, size and shape say nothing of the camera
_UNKNOWN_TINT = (np.nan, np.nan)  # analyses by release 0.3.0 have none


class Traits(NamedTuple):
    """Eyes that are alike in these are taken to need alike corrections. Lessons store them in this order."""

    doubt: Floats  # as a logit
    vcdr: Floats
    green: Floats
    blue: Floats
    cup_temporal: Floats  # how far the cup lies off the disc's centre
    cup_inferior: Floats
    cup_widening: Floats
    disc_widening: Floats


class Look(NamedTuple):
    """What tells one camera's photos from another's, as logarithms. Lessons store them in this order."""

    height: Floats  # in pixels
    aspect: Floats
    disc_share: Floats
    green: Floats
    blue: Floats


def can_be_styled(summary: Summary) -> bool:
    return bool(summary.measurements and summary.measurements.vcdr)


class PlainEyes:
    """Each array has a row for each eye. Unknown values are NaN, and lengths are in the disc's mean radius."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.summaries = summaries
        self.packed_marks: list[dict[str, bytes]] = [msgpack.decode(each.packed_marks) for each in summaries]
        self.discs = OutlineStack.from_bytes([packed["disc"] for packed in self.packed_marks])
        self.cups = OutlineStack.from_bytes([packed["cup"] for packed in self.packed_marks])
        self.units = self.discs.radii.mean(axis=1, dtype=float, keepdims=True)  # in pixels
        self.sides = np.array([SIDES[each.eye] for each in summaries], float)
        self.doubts: Floats = np.array([each.doubt or 0 for each in summaries])
        self.vcdrs = np.array([each.measurements.vcdr for each in summaries if each.measurements])

    def traits(self) -> Traits:
        doubts = self.doubts.clip(0.02, 0.98)
        cup_right, cup_down = ((self.cups.centres - self.discs.centres) / self.units).T
        green, blue = _tints(self.summaries).T
        return Traits(
            doubt=np.log(doubts / (1 - doubts)),
            vcdr=self.vcdrs,
            green=green,
            blue=blue,
            cup_temporal=cup_right * self.sides,
            cup_inferior=cup_down,
            cup_widening=harmonics_of(self.cups.radii / self.units, self.sides)[:, WIDENING],
            disc_widening=harmonics_of(self.discs.radii / self.units, self.sides)[:, WIDENING],
        )


def looks_of(summaries: Sequence[Summary]) -> Look:
    widths, heights = np.array([each.size for each in summaries]).T
    disc_areas = np.array([each.measurements.disc_area for each in summaries if each.measurements])
    disc_shares = 2 * np.sqrt(disc_areas / np.pi) / heights
    heights = np.where(disc_shares < CROP_FROM, heights, np.nan)
    green, blue = _tints(summaries).T
    return Look(np.log(heights), np.log(widths / heights), np.log(disc_shares), green, blue)


def _tints(summaries: Sequence[Summary]) -> Floats:
    return np.array([each.tint or _UNKNOWN_TINT for each in summaries])
