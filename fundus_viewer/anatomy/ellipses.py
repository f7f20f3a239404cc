"""Ellipses, given by how far they reach, since a vCDR is read off the top and the bottom."""

import math
from typing import Literal, NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import DIRECTIONS, Floats, Outline, Point

Side = Literal["top", "right", "bottom", "left"]
MAX_SKEW = 0.9
LEAST_REACH = 1.5  # pixels


class Ellipse(NamedTuple):
    centre: Point
    half_width: float  # of the upright box that it touches
    half_height: float
    skew: float = 0  # from -1 to 1: the correlation of x and y within it

    @classmethod
    def between(cls, corner: Point, opposite: Point) -> "Ellipse":
        (x1, y1), (x2, y2) = corner, opposite
        half_width, half_height = max(abs(x2 - x1) / 2, LEAST_REACH), max(abs(y2 - y1) / 2, LEAST_REACH)
        return cls(((x1 + x2) / 2, (y1 + y2) / 2), half_width, half_height)

    @classmethod
    def fitted(cls, points: Floats) -> "Ellipse":
        """The one with the polygon's second moments."""
        middle = points.mean(axis=0)
        moments = cv2.moments((points - middle).astype(np.float32))
        area = moments["m00"]
        return cls(
            centre=(middle[0] + moments["m10"] / area, middle[1] + moments["m01"] / area),
            half_width=2 * math.sqrt(moments["mu20"] / area),
            half_height=2 * math.sqrt(moments["mu02"] / area),
            skew=moments["mu11"] / math.sqrt(moments["mu20"] * moments["mu02"]),
        )

    @property
    def outline(self) -> Outline:
        x, y = (DIRECTIONS / (self.half_width, self.half_height)).T
        return Outline(self.centre, np.sqrt((1 - self.skew**2) / (x * x - 2 * self.skew * x * y + y * y)))

    @property
    def handles(self) -> dict[Side, Point]:
        """Where it touches its box."""
        (x, y), across, down = self.centre, self.half_width, self.half_height
        return {
            "top": (x - self.skew * across, y - down),
            "right": (x + across, y + self.skew * down),
            "bottom": (x + self.skew * across, y + down),
            "left": (x - across, y - self.skew * down),
        }

    @property
    def axes(self) -> Floats:
        """The two ends of the short axis, then those of the long one."""
        shared = self.skew * self.half_width * self.half_height
        squares, directions = np.linalg.eigh([[self.half_width**2, shared], [shared, self.half_height**2]])
        halves = (directions * np.sqrt(squares)).T
        return np.stack([self.centre - halves, self.centre + halves], axis=1)

    def moved(self, by: Point) -> "Ellipse":
        return self._replace(centre=(self.centre[0] + by[0], self.centre[1] + by[1]))

    def with_handle_moved(self, side: Side, by: Point) -> "Ellipse":
        """Outwards it grows, while the far side stays. Along the side of its box, it leans."""
        if side in ("left", "right"):
            return self._transposed().with_handle_moved(_TRANSPOSED[side], (by[1], by[0]))._transposed()
        outwards = 1 if side == "bottom" else -1
        half_height = max(self.half_height + outwards * by[1] / 2, LEAST_REACH)
        skew = float(np.clip(self.skew + outwards * by[0] / self.half_width, -MAX_SKEW, MAX_SKEW))
        grown = self._replace(half_height=half_height, skew=skew)
        return grown.moved((0, outwards * (half_height - self.half_height)))

    def _transposed(self) -> "Ellipse":
        x, y = self.centre
        return Ellipse((y, x), self.half_height, self.half_width, self.skew)


_TRANSPOSED: dict[Side, Side] = {"left": "top", "right": "bottom"}
