"""Making a picture look as if another camera had taken it."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from fundus_viewer.anatomy.outline import Pixels, Point
from fundus_viewer.training.augment.randomness import size_of, smooth_noise


def another_camera(pixels: Pixels, rng: Generator, strength: float) -> Pixels:
    """Change colour, lighting, sharpness and noise. Black surroundings stay dark."""
    if rng.random() < 0.15:
        return pixels
    strength *= rng.uniform(0.3, 1.3)
    gamma = np.exp(strength * (rng.normal(0, 0.25) + rng.normal(0, 0.12, 3)))
    gain = np.exp(strength * (rng.normal(-0.08, 0.25) + rng.normal(0, 0.12, 3)))
    if rng.random() < 0.15:  # many cameras give a deep orange picture, with next to nothing in the blue
        gain *= 1, rng.uniform(0.65, 1), rng.uniform(0.1, 0.6)
    curve = ((np.arange(256)[:, None] / 160) ** gamma * 160 * gain).astype(np.float32)
    # A burnt-out cup has no edge to learn, so the brightest green may clip only a little.
    brightest_green = curve[pixels[::4, ::4, 1].max(), 1]
    curve *= min(1, 275 / max(brightest_green, 1))
    image = cv2.LUT(pixels, curve[None])
    if rng.random() < 0.5:
        grey = rng.uniform(-0.3, 0.5) * strength
        mixing = np.eye(3) * (1 - grey) + grey / 3 + rng.normal(0, 0.04 * strength, (3, 3))
        image = cv2.transform(image, mixing)
    if rng.random() < 0.5:
        lighting = np.exp(0.15 * strength * smooth_noise(rng, image.shape, cells=int(rng.integers(2, 5))))
        image = image * lighting[..., None]
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.6 + 1.4 * strength))
    elif rng.random() < 0.15:
        image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 2), -0.8, 0)
    if rng.random() < 0.25:
        image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0.5, 1 + 3 * strength)
    result: np.ndarray = image.clip(0, 255).round().astype(np.uint8)
    if rng.random() < 0.03:  # a 256-colour palette leaves a disc a few dozen
        result = np.asarray(Image.fromarray(result).quantize(int(rng.integers(16, 80))).convert("RGB"))
    if rng.random() < 0.25:
        shrink = rng.uniform(0.33, 0.8)
        result = cv2.resize(result, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.25:
        result = _as_jpeg(result, int(rng.integers(50, 95)))
    return np.asarray(cv2.resize(result, size_of(pixels)), np.uint8)


def flat_orange(pixels: Pixels, rng: Generator) -> Pixels:
    """As some cameras show every disc: little pallor, next to no blue, and noise."""
    image = pixels.astype(np.float32)
    middle = image[len(image) // 4 : -len(image) // 4, len(image) // 4 : -len(image) // 4].mean((0, 1)) + 4
    red = rng.uniform(110, 235)
    colour = red * np.array([1, rng.uniform(0.3, 0.6), rng.uniform(0.03, 0.3)])
    flattening = rng.uniform(0.45, 1) * rng.uniform(0.8, 1.1, 3)
    curve = (colour * (np.arange(256)[:, None] / middle) ** flattening).astype(np.float32)
    noise = cv2.GaussianBlur(rng.standard_normal(image.shape, np.float32), (0, 0), rng.uniform(0.3, 0.9))
    image = cv2.LUT(pixels, curve[None]) + noise * rng.uniform(0.5, 4)
    return _as_jpeg(image.clip(0, 255).astype(np.uint8), int(rng.integers(65, 98)))


def in_grey(pixels: Pixels, rng: Generator) -> Pixels:
    """Red-free, grey, or something between them."""
    greyness = np.clip(rng.uniform(-0.6, 1.4), 0, 1)
    weights = greyness * np.array([0.299, 0.587, 0.114]) + (1 - greyness) * np.array([0, 1, 0])
    return np.asarray(cv2.transform(pixels, np.tile(weights, (3, 1))), np.uint8)


def _as_jpeg(pixels: Pixels, quality: int) -> Pixels:
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


def through_aperture(image: np.ndarray, centre: Point, radius: float) -> np.ndarray:
    """A picture or a map, black outside a circle."""
    aperture = np.zeros(image.shape, np.uint8)
    cv2.circle(aperture, (round(centre[0]), round(centre[1])), round(radius), (1, 1, 1), cv2.FILLED)
    return image * aperture


def round_field(square: np.ndarray) -> np.ndarray:
    middle = len(square) / 2
    return through_aperture(square, (middle, middle), middle)


def with_text(pixels: Pixels, rng: Generator) -> Pixels:
    result = pixels.copy()
    height, width = pixels.shape[:2]
    for _ in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list("ABDEGMORS0123456789 /:"), rng.integers(3, 14)))
        corner = int(rng.uniform(0, 0.8) * width), int(rng.choice([0.06, 0.9]) * height + rng.uniform(0, 12))
        cv2.putText(result, text, corner, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.2, 0.45), (255, 255, 255))
    return result
