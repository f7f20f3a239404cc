"""How much an automatic result needs a look, and why."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.anatomy.outline import Box, Floats, Outline, Pixels
from fundus_viewer.vision.tracing import sigmoid

PALLOR_SIDE = 48


class Signs(NamedTuple):
    disc_missing: float  # 1 less the finder's belief in the disc, or in the fundus
    disc_vagueness: float
    cup_vagueness: float
    cup_leeway: float  # over the cup's radius
    blur: float
    darkness: float
    glare: float
    vessel_contrast: float
    few_colours: bool
    cut: float  # how far the disc reaches past the field's edge, in diameters
    upside_down: bool
    sideways: bool
    labelled: float  # the share of the disc's box under a coloured label, in a grey picture
    # Models that give no quality have none of these either.
    poor: bool = False
    pallor: float = 1.0
    cup_unseen: bool = False


# Each sign's value at doubt 0 and at doubt 0.5, set on the train splits, and what the grader is told.
_SCALES = {
    "disc_missing": (0.02, 0.2, "this may not be the disc"),
    "disc_vagueness": (0.03, 0.09, "the disc's edge is unclear"),
    "cup_vagueness": (0.07, 0.2, "the cup's edge is unclear"),
    "cup_leeway": (0.0, 0.14, "the cup's edge is unclear"),
    "blur": (0.55, 0.68, "the disc is blurred"),
    "darkness": (0.75, 0.88, "the disc is too dark"),
    "glare": (0.3, 0.6, "the disc is overexposed"),
    "vessel_contrast": (0.05, 0.025, "hardly any vessels show on the disc"),
    "few_colours": (0, 0.8, "the picture has only a palette's colours, which flattens the cup"),
    "cut": (-0.03, -0.01, "the disc touches the field's edge"),
    "upside_down": (0, 0.6, "the photo seems to be upside down"),
    "sideways": (0, 0.6, "the photo seems to lie on its side"),
    "labelled": (0, 0.04, "a label covers part of the disc"),
    "poor": (0, 0.95, "the photo's quality is poor"),
    "pallor": (0.2, 0.04, "the cup is hardly paler than the rim"),
    "cup_unseen": (0, 0.5, "the cup cannot be made out"),
}
_OF_THE_EDGES = ("disc_vagueness", "cup_vagueness", "cup_leeway")


def vagueness(views: Floats) -> float:
    """The Dice that a map expects to lose by its own probabilities, plus what its views disagree by."""
    probabilities = sigmoid(views)
    mean = probabilities.mean(axis=0)
    inside = mean > 0.5
    total = float(mean.sum() + inside.sum()) + 1e-6
    expected_dice = 2 * float(mean[inside].sum()) / total
    disagreement = float(np.ptp(probabilities, axis=0).sum()) / total
    return 1 - expected_dice + disagreement


def picture_faults(crop: Pixels, margin: float) -> tuple[float, float, float]:
    """Blur, darkness and glare, each from 0 to 1, in the square that holds the disc."""
    border = round(len(crop) * (1 - 1 / margin) / 2)
    disc = crop[border : len(crop) - border, border : len(crop) - border]
    green = cv2.resize(disc[..., 1].astype(np.float32), (80, 80), interpolation=cv2.INTER_AREA)
    fine, coarse = (cv2.Laplacian(cv2.GaussianBlur(green, (0, 0), sigma), -1).std() for sigma in (1, 2))
    # Smoothing takes little from a picture that is blurred already.
    blur = float(coarse / (fine + 1e-6))
    darkness = 1 - float(np.percentile(disc[::4, ::4].max(axis=2), 90)) / 255
    glare = float((green > 248).mean())
    return blur, darkness, glare


def vessel_contrast(crop: Pixels, margin: float) -> float:
    """How much darker thin lines on the disc are than their surroundings. Noise fakes sharpness, but not this."""
    border = round(28 * (margin - 1))
    side = 56 + 2 * border
    green = cv2.resize(crop[..., 1].astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    green = cv2.GaussianBlur(green, (0, 0), 1.2)
    lines = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
    disc = np.s_[border : side - border, border : side - border]
    return float(np.percentile(lines[disc], 95) / (green[disc].mean() + 1))


def cup_pallor(crop: Pixels, seen: Box, disc: Outline, cup: Outline) -> float:
    """How much brighter the cup is than the rim, with the vessels painted out."""
    green = cv2.resize(crop[..., 1], (PALLOR_SIDE, PALLOR_SIDE), interpolation=cv2.INTER_AREA)
    green = cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    steps = (np.arange(PALLOR_SIDE) + 0.5) / PALLOR_SIDE
    x, y = seen.left + seen.width * steps[None], seen.top + seen.height * steps[:, None]
    in_cup = cup.depth(x, y) > 0
    in_rim = (disc.depth(x, y) > 0) & ~in_cup
    if not (in_cup.any() and in_rim.any()):
        return 0.0
    return float(green[in_cup].mean() / (green[in_rim].mean() + 1) - 1)


def has_few_colours(pixels: Pixels) -> bool:
    height, width, _ = pixels.shape
    sample = pixels[:: max(height // 64, 1), :: max(width // 64, 1)]
    colours_as_numbers = sample @ np.array([256 * 256, 256, 1])
    return len(np.unique(colours_as_numbers)) <= 256


def odds_of(doubt: float) -> float:
    return doubt / (1 - doubt)


def scaled(doubt: float, factor: float) -> float:
    odds = odds_of(doubt) * factor
    return odds / (1 + odds)


def weigh(signs: Signs, edge_factor: float) -> tuple[float, tuple[str, ...]]:
    """Doubt from 0 to 1, and the remarks that explain it."""
    odds: dict[str, float] = defaultdict(float)
    for name, value in signs._asdict().items():
        harmless, doubtful, remark = _SCALES[name]
        factor = edge_factor if name in _OF_THE_EDGES else 1
        odds[remark] += factor * max((value - harmless) / (doubtful - harmless), 0) ** 3
    total = sum(odds.values())
    doubt = total / (1 + total)
    if doubt < DOUBTFUL:
        return doubt, ()
    weighty = [remark for remark in odds if odds[remark] >= min(0.5, total / 3)]
    return doubt, tuple(sorted(weighty, key=lambda remark: odds[remark], reverse=True))
