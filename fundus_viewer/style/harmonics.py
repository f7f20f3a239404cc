"""A change to an outline as seven numbers: how much of each smooth pattern is added to its radii."""

import numpy as np

from fundus_viewer.anatomy.outline import ANGLES, RAYS, Floats

# For a left eye, whose temporal side is on the image's right.
_PATTERNS = np.array([np.ones(RAYS), *(wave(turns * ANGLES) for turns in (1, 2, 3) for wave in (np.cos, np.sin))])
_POWERS = (_PATTERNS**2).sum(axis=1)
_FLIPS_IN_A_MIRROR = np.array([False, True, False, False, True, True, False])
COUNT = len(_PATTERNS)
SIZE, WIDENING = 0, 3  # the patterns that change an outline's height
SIDES = {"OS": 1, "OD": -1, None: 0}


def harmonics_of(radii: Floats, sides: Floats) -> Floats:
    """A row for each eye. A right eye counts as the mirror image of a left one."""
    return radii @ _PATTERNS.T / _POWERS * _signs(sides)


def radii_of(harmonics: Floats, sides: Floats) -> Floats:
    return (harmonics * _signs(sides)) @ _PATTERNS


def height_change(harmonics: Floats) -> Floats:
    return 2 * (harmonics[:, SIZE] - harmonics[:, WIDENING])


def _signs(sides: Floats) -> Floats:
    """Where the side is unknown, the patterns that depend on it are left out."""
    return np.where(_FLIPS_IN_A_MIRROR, sides[:, None], 1)
