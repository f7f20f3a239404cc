"""Telling cameras apart by the look of their photos. An array of looks has a row for each photo."""

from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style.eyes import Look

# The standard deviation of each among one camera's photos.
_SCATTER = np.array(Look(height=0.015, aspect=0.01, disc_share=0.1, green=0.13, blue=0.4))  # type: ignore[arg-type]
SAME_CAMERA = 4.0  # standard deviations
NO_CAMERA = -1


class Cameras(NamedTuple):
    """A row for each camera."""

    looks: Floats  # the mean of its photos'
    photos: np.ndarray  # how many those are

    def of(self, looks: Floats) -> np.ndarray:
        """The number of each photo's camera. A part of a look that is unknown speaks neither for nor against one."""
        if not len(self.looks):
            return np.full(len(looks), NO_CAMERA)
        gaps = np.nan_to_num((looks[:, None] - self.looks) / _SCATTER)
        distances = np.sqrt((gaps**2).sum(axis=2) / (1 + 1 / self.photos))  # the mean of a few is unsure too
        return np.where(distances.min(axis=1) < SAME_CAMERA, distances.argmin(axis=1), NO_CAMERA)

    @classmethod
    def from_groups(cls, looks: Floats, groups: list[list[int]]) -> "Cameras":
        return cls(np.array([known_means(looks[group]) for group in groups]), np.array(list(map(len, groups))))


def group_by_camera(looks: Floats) -> list[list[int]]:
    """The photos' numbers, by camera. Each photo joins the nearest camera so far, or starts one."""
    groups: list[list[int]] = []
    means = np.empty_like(looks)
    for number, look in enumerate(looks):
        so_far = Cameras(means[: len(groups)], np.array(list(map(len, groups))))
        [camera] = so_far.of(look[None])
        if camera == NO_CAMERA:
            camera = len(groups)
            groups.append([])
        groups[camera].append(number)
        means[camera] = known_means(looks[groups[camera]])
    return groups


def known_means(rows: Floats) -> Floats:
    """Of each column; NaN where none of its values is known."""
    known = ~np.isnan(rows)
    with np.errstate(invalid="ignore"):
        return rows.sum(axis=0, where=known) / known.sum(axis=0)
