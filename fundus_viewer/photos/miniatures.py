"""Recognising a picture that has been saved again, resized or turned, by a miniature of it."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Floats, Point
from fundus_viewer.photos.photo import Photo

SIDE = 32
SAME_SHAPE = 0.01  # how far two aspect ratios may differ
SAME_PICTURE = 0.16  # the mismatch of the details, over their size. `benchmarks.saved_again` has the margins.


class Turn(NamedTuple):
    """Applied in this order."""

    swaps_axes: bool = False
    flips_rows: bool = False
    flips_columns: bool = False

    def of_pixels(self, pixels: np.ndarray) -> np.ndarray:
        if self.swaps_axes:
            pixels = pixels.swapaxes(0, 1)
        if self.flips_rows:
            pixels = np.flipud(pixels)
        return np.fliplr(pixels) if self.flips_columns else pixels

    def of_marks(self, marks: Marks, old_size: tuple[int, int], new_size: tuple[int, int]) -> Marks:
        if self.swaps_axes:
            marks, old_size = marks.transposed(), old_size[::-1]
        return marks.mapped(Box(0, 0, *old_size), self._flipped_box(*new_size))

    def of_point(self, point: Point, old_size: tuple[int, int], new_size: tuple[int, int]) -> Point:
        across, down = point[0] / old_size[0], point[1] / old_size[1]
        if self.swaps_axes:
            across, down = down, across
        box = self._flipped_box(*new_size)
        return box.left + across * box.width, box.top + down * box.height

    def _flipped_box(self, width: int, height: int) -> Box:
        left, across = (width, -width) if self.flips_columns else (0, width)
        top, down = (height, -height) if self.flips_rows else (0, height)
        return Box(left, top, across, down)


NO_TURN = Turn()
_TURNS = [Turn(*steps) for steps in product((False, True), repeat=3)]


class Miniature(NamedTuple):
    width: int  # the photo's
    height: int
    cells: bytes  # its brightness, which JPEG keeps best, as half-precision floats in rows of SIDE

    @classmethod
    def of(cls, photo: Photo) -> "Miniature":
        small = photo.cut(photo.box, 4 * SIDE, 4 * SIDE).astype(np.float32)
        cells = cv2.resize(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return cls(photo.width, photo.height, cells.astype("<f2").tobytes())

    @property
    def pixels(self) -> Floats:
        return np.frombuffer(self.cells, "<f2").reshape(SIDE, SIDE).astype(np.float32)

    def is_same_picture(self, other: "Miniature") -> bool:
        return self.mismatch(other) < SAME_PICTURE

    def mismatch(self, other: "Miniature") -> float:
        return min(self._mismatches(other).values(), default=np.inf)

    def turn_to(self, other: "Miniature") -> Turn:
        mismatches = self._mismatches(other)
        return min(mismatches, key=lambda turn: mismatches[turn], default=NO_TURN)

    def _mismatches(self, other: "Miniature") -> dict[Turn, float]:
        aspects = {False: self.width / self.height, True: self.height / self.width}
        turns = (turn for turn in _TURNS if abs(aspects[turn.swaps_axes] * other.height / other.width - 1) < SAME_SHAPE)
        return {turn: _mismatch(turn.of_pixels(self.pixels), other.pixels) for turn in turns}


def _mismatch(first: Floats, second: Floats) -> float:
    """The field's edge is the same in every photo, and resampling frays the picture's, so neither may count."""
    is_lit = np.minimum(first / first.max(initial=1), second / second.max(initial=1)) > 0.1
    inside = cv2.erode(is_lit.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    inside = np.pad(inside[2:-2, 2:-2], 2)
    details = [(pixels - cv2.blur(np.ascontiguousarray(pixels), (3, 3)))[inside] for pixels in (first, second)]
    sizes = [np.linalg.norm(detail) for detail in details]
    return float(np.linalg.norm(details[0] / sizes[0] - details[1] / sizes[1])) if min(sizes) > 0 else np.inf
