"""Applying corrections to many eyes' outlines at once."""

from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.outline import RAYS, Floats, OutlineStack
from fundus_viewer.style.corrections import Corrections
from fundus_viewer.style.eyes import PlainEyes
from fundus_viewer.style.harmonics import radii_of

LEAST_RADIUS = 0.4  # of the plain one
INSIDE = 0.995  # of the way to the disc's edge; the rest is room for the straight edges between rays


class Redrawn(NamedTuple):
    discs: OutlineStack
    cups: OutlineStack

    @property
    def vcdrs(self) -> Floats:
        return self.cups.polygons().heights / self.discs.polygons().heights


def redrawn(eyes: PlainEyes, corrections: Corrections, amounts: Floats) -> Redrawn:
    def corrected(plain: OutlineStack, harmonics: Floats) -> OutlineStack:
        radii = plain.radii + radii_of(harmonics * amounts[:, None] * eyes.units, eyes.sides)
        return plain.with_radii(np.maximum(radii, LEAST_RADIUS * plain.radii))

    return Redrawn(corrected(eyes.discs, corrections.disc), corrected(eyes.cups, corrections.cup))


def with_cups_inside(outlines: Redrawn) -> Redrawn:
    discs, cups = outlines
    may_touch = ~discs.surely_contains(cups, INSIDE)
    near_discs = OutlineStack(discs.centres[may_touch], discs.radii[may_touch])
    room = near_discs.polygons().radii(cups.centres[may_touch], RAYS)
    radii = cups.radii.copy()
    radii[may_touch] = np.minimum(radii[may_touch], INSIDE * room)
    return Redrawn(discs, cups.with_radii(radii))
