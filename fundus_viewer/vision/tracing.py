"""From a network's logit map to a sub-pixel outline and the evidence for it."""

from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Box, Floats, Outline, along_rays, centre_of_mass

_SAMPLES = 48
_LEEWAY_LOGIT = 2.0  # the edge could lie anywhere between probabilities 0.12 and 0.88


class Trace(NamedTuple):
    outline: Outline
    leeway: Floats  # per ray, in the photo's pixels
    peak: float  # the highest probability inside


def sigmoid(logits: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.multiply(logits, 0.5)))


def trace(logits: Floats, box: Box, most: int = 1) -> list[Trace]:
    """The map's strongest blobs, the strongest first. A map that never reaches 0.5 is cut at half its peak."""
    probabilities = sigmoid(logits)
    cut = float(np.clip(probabilities.max() / 2, 1e-6, 0.5))
    level = float(np.log(cut / (1 - cut)))
    count, labels, statistics, _ = cv2.connectedComponentsWithStats((logits > level).astype(np.uint8))
    # Cubed, so that a small sure disc beats a large vague lesion.
    strengths = np.bincount(labels.ravel().astype(np.intp), probabilities.ravel() ** 3, count)
    blobs = sorted(range(1, count), key=lambda blob: strengths[blob], reverse=True)  # 0 is the background
    scale = box.width / logits.shape[1], box.height / logits.shape[0]
    traces = []
    for blob in blobs[:most]:
        weights = probabilities * (labels == blob)
        centre = centre_of_mass(weights)
        reach = float(max(statistics[blob, cv2.CC_STAT_WIDTH], statistics[blob, cv2.CC_STAT_HEIGHT])) + 3
        samples, step = along_rays(logits, centre, reach, _SAMPLES, outside=level - 6)
        # The outline lies where the profile first drops below the level.
        profile = np.minimum.accumulate(np.maximum(samples, _inner_floor(samples, level)), axis=1)
        inner, edge, outer = (_crossing(profile, level + by) * step for by in (_LEEWAY_LOGIT, 0, -_LEEWAY_LOGIT))
        outline = Outline(centre, _smooth(edge)).transformed(scale, box.corner)
        traces.append(Trace(outline, _smooth(outer - inner) * scale[1] / 2, float(weights.max())))
    return traces


def _inner_floor(samples: Floats, level: float) -> Floats:
    """Bridges dips near the centre, such as a vessel, by the best value within the blob's usual radius."""
    usual = int(np.median((samples > level).sum(axis=1)))
    floor = np.full_like(samples, -np.inf)
    outside_in = np.fliplr(samples[:, :usual])
    floor[:, :usual] = np.fliplr(np.maximum.accumulate(outside_in, axis=1))
    return floor


def _crossing(profile: Floats, level: float) -> Floats:
    """Where each ray's falling profile passes the level, in samples, interpolated between two."""
    inside = (profile > level).sum(axis=1).clip(1, _SAMPLES - 1)
    rays = np.arange(len(profile))
    before, after = profile[rays, inside - 1], profile[rays, inside]
    return np.asarray(inside - 0.5 + ((before - level) / np.maximum(before - after, 1e-6)).clip(0, 1))


def _smooth(radii: Floats) -> Floats:
    wrapped = np.concatenate([radii[-2:], radii, radii[:2]])
    return np.convolve(wrapped, np.array([1, 4, 6, 4, 1]) / 16, "valid")
