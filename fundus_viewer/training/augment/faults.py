"""What goes wrong in taking a photo, and what can pass for a disc."""

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Floats, Pixels
from fundus_viewer.training.augment.randomness import log_uniform, size_of, smooth_noise


def with_atrophy(pixels: Pixels, disc: Floats, rng: Generator) -> Pixels:
    """Pale patches around the disc and elsewhere. `disc` is the disc's mask, at any size."""
    inside = cv2.resize(disc.astype(np.float32), size_of(pixels))
    radius = max(float(np.sqrt(inside.sum() / np.pi)), 4)
    around = cv2.GaussianBlur(inside, (0, 0), radius * rng.uniform(0.5, 1.2))
    land = smooth_noise(rng, pixels.shape, int(rng.integers(4, 9))) + 0.3 * smooth_noise(rng, pixels.shape, 24)
    land += around / (around.max() + 1e-6) * rng.uniform(0, 9) - rng.uniform(1, 2.2)
    patches = (land * rng.uniform(2, 8)).clip(0, 1) * (1 - inside * rng.uniform(0, 0.9))
    # Multiplying keeps the vessels, which cross real atrophy, and keeps the surround black.
    paling = rng.uniform(0.3, 1.5) * np.array([0.5, 1, rng.uniform(0.7, 1.6)])
    return np.asarray((pixels * (1 + patches[..., None] * paling)).clip(0, 255), np.uint8)


def badly_taken(pixels: Pixels, rng: Generator) -> Pixels:
    """Overexposed until the red burns out, or veiled as by a cataract."""
    if rng.random() < 0.5:
        red = np.percentile(pixels[::4, ::4, 0], 70)
        return np.asarray((pixels * (rng.uniform(220, 340) / max(red, 60))).clip(0, 255), np.uint8)
    veil = cv2.GaussianBlur(pixels, (0, 0), 0.04 * len(pixels)) * (pixels.max(axis=2, keepdims=True) > 8)
    share = rng.uniform(0.3, 0.7)
    return np.asarray(cv2.addWeighted(pixels, 1 - share, veil, share, 0), np.uint8)


def with_veil(pixels: Pixels, rng: Generator) -> Pixels:
    """Scattered light takes the contrast, and leaves the sharpness."""
    share = rng.uniform(0.4, 0.93)
    return np.asarray((pixels * (1 - share) + share * pixels[::4, ::4].mean((0, 1))).round(), np.uint8)


def with_glare(pixels: Pixels, rng: Generator) -> Pixels:
    """A flash that half misses the pupil: a dim picture, with bright arcs at its edge."""
    x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size_of(pixels))
    image = pixels * np.float32(log_uniform(rng, 0.25, 1))
    lit = pixels.max(axis=2) > 8
    for _ in range(rng.integers(1, 3)):
        angle, shift = rng.uniform(0, 2 * np.pi), rng.uniform(0.15, 0.6)
        past_pupil = np.hypot(x - shift * np.cos(angle), y[:, None] - shift * np.sin(angle)) - 1 - shift
        arc = ((past_pupil + rng.uniform(0.06, 0.3)) / log_uniform(rng, 0.03, 0.25)).clip(0, 1) * lit
        colour = rng.uniform(120, 420) * np.array([1, rng.uniform(0.5, 1.1), rng.uniform(0.15, 1.1)])
        image = image + arc[..., None] * colour
    return np.asarray(image.clip(0, 255), np.uint8)


def with_crescent(pixels: Pixels, disc: Floats, rng: Generator) -> Pixels:
    """Atrophy that borders the disc on one side. `disc` is the disc's mask, at any size."""
    inside = cv2.resize(disc.astype(np.float32), size_of(pixels))
    radius, angle = float(np.sqrt(inside.sum() / np.pi)), rng.normal(rng.choice([0, np.pi]), 0.6)
    width, growth = radius * rng.uniform(0.1, 0.6), rng.uniform(0.9, 1.12)
    moving = cv2.getRotationMatrix2D((len(pixels) / 2, len(pixels) / 2), 0, growth)
    moving = moving + width * np.array([[0, 0, np.cos(angle)], [0, 0, np.sin(angle)]])
    around = cv2.GaussianBlur(cv2.warpAffine(inside, moving, size_of(pixels)), (0, 0), 0.08 * radius + 0.5)
    around += 0.1 * smooth_noise(rng, pixels.shape, int(rng.integers(10, 30)))
    crescent = ((around - 0.5) * rng.uniform(3, 10) + 0.5).clip(0, 1) * (around > 0.3) * (1 - inside)
    mottling = 1 + rng.uniform(0, 0.3) * smooth_noise(rng, pixels.shape, int(rng.integers(15, 50)))
    paling = rng.uniform(0.1, 0.7) * np.array([rng.uniform(0.2, 0.7), 1, rng.uniform(0.9, 1.7)])
    return np.asarray((pixels * (1 + (crescent * mottling)[..., None] * paling)).clip(0, 255), np.uint8)


def with_blob(pixels: Pixels, rng: Generator) -> Pixels:
    """A bright spot of a disc's size, such as a reflection or a lesion, from which no vessels come."""
    side = len(pixels)
    x, y = (np.arange(side, dtype=np.float32) - side * rng.uniform(0.15, 0.85) for _ in range(2))
    radius = side * log_uniform(rng, 0.04, 0.2)
    distance = np.hypot(x * rng.uniform(0.85, 1.2), y[:, None]) / radius
    blob = ((1 - distance) / log_uniform(rng, 0.05, 1) + 0.5).clip(0, 1)
    if rng.random() < 0.3:  # with a paler middle, like a cup
        blob *= 0.6 + 0.4 * ((rng.uniform(0.3, 0.7) - distance) * 6 + 0.5).clip(0, 1)
    blob = blob[..., None] * (pixels.max(axis=2, keepdims=True) > 8)
    colour = np.array([1, rng.uniform(0.7, 1), rng.uniform(0.3, 1)])
    if rng.random() < 0.5:
        return np.asarray((pixels + blob * colour * log_uniform(rng, 15, 140)).clip(0, 255), np.uint8)
    return np.asarray(pixels * (1 - blob) + blob * colour * rng.uniform(190, 255), np.uint8)


def behind_a_cataract(pixels: Pixels, rng: Generator) -> Pixels:
    """So dense that only the fundus's colour is left."""
    lit = pixels.max(axis=2) > 8
    colour = np.array(cv2.mean(pixels, lit.astype(np.uint8))[:3]) * rng.uniform(0.4, 1.1)
    lighting = np.exp(rng.uniform(0.03, 0.25) * smooth_noise(rng, pixels.shape, int(rng.integers(2, 5))))
    return np.asarray(((lit * lighting)[..., None] * colour).clip(0, 255), np.uint8)
