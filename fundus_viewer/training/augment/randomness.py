"""Random numbers and patterns that the augmentations share."""

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Pixels


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def size_of(pixels: Pixels) -> tuple[int, int]:
    height, width, _ = pixels.shape
    return width, height


def smooth_noise(rng: Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    coarse = rng.standard_normal((cells, cells)).astype(np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
