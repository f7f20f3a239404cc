"""Tilt as a label."""

import numpy as np

from fundus_viewer.anatomy.outline import Floats, ellipse_shape
from fundus_viewer.vision.model_file import Score

TILTED_OVALITY, UNTILTED_OVALITY = 0.75, 0.80


def shape_tilt(points: Floats) -> float:
    """The shape part of Cho et al.'s definition, rising from 0 to 1 across the unlabelled band."""
    ovality, lean = ellipse_shape(points)
    if abs(lean) > 45 and ovality < UNTILTED_OVALITY:
        return np.nan
    return float(np.clip((UNTILTED_OVALITY - ovality) / (UNTILTED_OVALITY - TILTED_OVALITY), 0, 1))


def tilt_scores(tilted: float) -> dict[Score, float]:
    return {"tilted": tilted, "untilted": 1 - tilted}
