"""Pictures that show no fundus."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.training.augment.cameras import round_field
from fundus_viewer.training.augment.randomness import log_uniform, smooth_noise

# Shipped with scikit-image.
OTHER_PICTURES = (
    *("astronaut.png", "brick.png", "camera.png", "cell.png", "chelsea.png", "coffee.png", "coins.png", "color.png"),
    *("grass.png", "gravel.png", "hubble_deep_field.jpg", "ihc.png", "logo.png", "moon.png", "motorcycle_left.png"),
    *("page.png", "phantom.png", "rocket.jpg", "text.png"),
)


@cache
def _other_pictures() -> list[Pixels]:
    paths = [files("skimage") / "data" / name for name in OTHER_PICTURES]
    return [np.asarray(Image.open(str(path)).convert("RGB")) for path in paths if path.is_file()]


def no_fundus(rng: Generator, side: int) -> Pixels:
    """A picture of something else, often dressed up in a fundus's colours and aperture."""
    pictures = _other_pictures()
    image: np.ndarray
    if pictures and rng.random() < 0.7:
        picture = pictures[rng.integers(len(pictures))]
        size = int(min(picture.shape[:2]) * rng.uniform(0.25, 1))
        top, left = (int(rng.integers(extent - size + 1)) for extent in picture.shape[:2])
        image = cv2.resize(picture[top : top + size, left : left + size], (side, side), interpolation=cv2.INTER_AREA)
        image = np.rot90(image, int(rng.integers(4)))
    else:
        noise = smooth_noise(rng, (side, side), int(log_uniform(rng, 2, side)))
        image = (rng.uniform(40, 250, 3) + noise[..., None] * rng.uniform(0, 50)).clip(0, 255).astype(np.uint8)
        for _ in range(rng.integers(3)):
            centre, radius = rng.integers(side, size=2).tolist(), int(side * rng.uniform(0.04, 0.3))
            cv2.circle(image, centre, radius, rng.uniform(150, 255, 3).tolist(), cv2.FILLED)
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 2))
    if rng.random() < 0.35:
        image = (image * (1, rng.uniform(0.4, 0.8), rng.uniform(0.1, 0.5))).astype(np.uint8)
    image = np.ascontiguousarray(image)
    if rng.random() < 0.35:
        return round_field(image)
    bars = int(side * rng.uniform(0, 0.2))
    if rng.random() < 0.6 and bars:
        image[:bars] = image[-bars:] = 0
    return image


def oct_scan(rng: Generator, side: int) -> Pixels:
    """A cross-section: speckled layers, with the fovea's or the cup's dip."""
    x = np.linspace(-1, 1, side)
    surface = rng.uniform(0.25, 0.55) + rng.normal(0, 0.06) * x + rng.normal(0, 0.08) * x**2
    dip = rng.uniform(0, 0.25) * np.exp(-(((x - rng.normal(0, 0.2)) / rng.uniform(0.08, 0.3)) ** 2))
    depth = (np.linspace(0, 1, side)[:, None] - surface) / rng.uniform(0.12, 0.4)
    layers = np.interp(depth, np.linspace(0, 1.4, 14), [0, *rng.uniform(40, 240, 10), 70, 40, 0])
    scan = (layers * (depth > 3 * dip) + rng.uniform(0, 35)) * rng.gamma(8, 1 / 8, layers.shape)
    bars = int(side * rng.uniform(0, 0.25))
    scan[:bars] = scan[side - bars :] = 0
    return np.dstack([scan.clip(0, 255).astype(np.uint8)] * 3)
