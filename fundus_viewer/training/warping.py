"""Random framings of a loaded example. A grid gives, for each pixel of a sample, the x and y to take it from."""

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Floats, Outline
from fundus_viewer.training.samples import LoadedExample, Sample
from fundus_viewer.vision.model_file import NetworkSpec

MAX_CUP_GROWTH = 5
WARP_CELLS = 64  # a smooth warp needs no value for each pixel


def random_turn(rng: Generator, degrees: float, squeeze: float = 1.0, upside_down: float = 0.0) -> Floats:
    """A linear map from the example to the sample. It mirrors half of the time; `upside_down` is a chance too."""
    angle = np.radians(rng.uniform(-degrees, degrees))
    across = rng.choice([-1, 1]) * squeeze
    down = -1 if rng.random() < upside_down else 1
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.diag([across, down]) @ rotation


def mirrors(turn: Floats) -> bool:
    return bool(turn[0, 0] < 0)


def square_grid(turn: Floats, centre: Floats, side: float, size: int) -> Floats:
    """For a sample of `size` pixels that shows `side` of the example's around `centre`."""
    return window_grid(turn * size / side, centre, (size, size))


def window_grid(turn: Floats, centre: Floats, size: tuple[int, int]) -> Floats:
    """For a sample of this width and height around `centre`, at the scale that `turn` gives."""
    across, down = (np.arange(extent) + 0.5 - extent / 2 for extent in size)
    back = np.linalg.inv(turn)
    x = centre[0] + back[0, 0] * across + back[0, 1] * down[:, None]
    y = centre[1] + back[1, 0] * across + back[1, 1] * down[:, None]
    return np.stack([x, y]).astype(np.float32)


def disc_grid(disc: Outline, turn: Floats, spec: NetworkSpec, rng: Generator, jitter: float) -> Floats:
    """The network's own view of the disc, aimed a little badly."""
    turned = disc.points @ turn.T
    diameter = float(np.ptp(turned, axis=0).max())
    centre = (turned.min(axis=0) + turned.max(axis=0)) / 2 + rng.normal(0, 0.6 * jitter * diameter, 2)
    side = spec.margin * diameter * np.exp(rng.normal(0, jitter))
    return square_grid(turn, np.linalg.inv(turn) @ centre, side, spec.width)


def with_cup_resized(grid: Floats, disc: Outline, cup: Outline, pinch: float) -> Floats:
    """Pinching the inside of the disc, or swelling it with a negative value, gives cup sizes that are rare."""
    offsets = grid - np.array(cup.centre, np.float32)[:, None, None]
    inward = (1 - np.hypot(*offsets) / (0.55 * disc.diameter)).clip(0)
    return (grid + offsets * inward * pinch).astype(np.float32)


def with_vcdr(grid: Floats, disc: Outline, cup: Outline, vcdr: float) -> Floats:
    """Stretch the cup and squeeze the rim, or the other way round, towards this ratio. The disc's edge stays."""
    old_vcdr = min(cup.box.height / disc.box.height, 0.95)
    growth = np.clip(vcdr / (1 - vcdr) * (1 - old_vcdr) / old_vcdr, 1 / MAX_CUP_GROWTH, MAX_CUP_GROWTH)  # of the odds
    coarse = np.stack([cv2.resize(axis, (WARP_CELLS, WARP_CELLS)) for axis in grid])
    offsets = coarse - np.array(cup.centre, np.float32)[:, None, None]
    distance = np.hypot(*offsets).clip(1e-3)
    to_disc = Outline.from_points(disc.points, cup.centre).depth(*coarse) + distance
    old_edge = ((cup.depth(*coarse) + distance) / to_disc).clip(0.02, 0.98)  # this and the next are shares of the ray
    new_edge = growth * old_edge / (1 + (growth - 1) * old_edge)
    shown = distance / to_disc
    in_rim = old_edge + (shown - new_edge) * (1 - old_edge) / (1 - new_edge)
    taken = np.where(shown < new_edge, shown * old_edge / new_edge, np.where(shown < 1, in_rim, shown))
    # Smoothed, since a kink in the vessels would give the cup's edge away.
    shifts = [cv2.GaussianBlur(axis, (0, 0), 0.015 * WARP_CELLS) for axis in offsets * (taken / shown - 1)]
    _, height, width = grid.shape
    return grid + np.stack([cv2.resize(axis.astype(np.float32), (width, height)) for axis in shifts])


def render(loaded: LoadedExample, grid: Floats, spec: NetworkSpec, stride: int = 2) -> Sample:
    """The maps have soft edges, and `stride` pixels to a cell."""
    x, y = grid
    step = float(np.hypot(x[0, 1] - x[0, 0], y[0, 1] - y[0, 0]))
    pixels = loaded.pixels if step < 1.5 else cv2.blur(loaded.pixels, (3, 3))
    sample = Sample(np.asarray(cv2.remap(pixels, x - 0.5, y - 0.5, cv2.INTER_LINEAR), np.uint8))
    if marks := loaded.marks:
        x, y = (cv2.resize(axis, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA) for axis in grid)
        for name in spec.maps:
            if outline := marks.outline(name):
                sample.maps[name] = (outline.depth(x, y) / (step * stride) + 0.5).clip(0, 1)
            elif name in marks.absent:
                sample.maps[name] = np.zeros_like(x)
    return sample
