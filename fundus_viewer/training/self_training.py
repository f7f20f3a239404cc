"""Letting a model label what people have not, and calibrating it on what they have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logit

from fundus_viewer.anatomy.analysis import DOUBTFUL, Analysis
from fundus_viewer.anatomy.combining import contained
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example

MIN_CALIBRATION_CASES = 10
MAX_DOUBT = DOUBTFUL + 0.25  # a blurred or dim disc is doubtful, yet mostly outlined well, and worth learning from
SAME_DISC = 0.9  # Dice; a cup is only as good as the disc that it was drawn in


def model_labelled(cases: Sequence[Case], doubt_under: float = MAX_DOUBT) -> list[Example]:
    """The examples, with the model's confident outlines, cup, eye and fovea where they have none."""
    examples = []
    for case in cases:
        outlined = _with_marks(case.example, case.analysis, doubt_under)
        examples.append(_with_fovea(_with_eye(outlined, case.analysis), case.analysis))
    return examples


def _with_fovea(example: Example, analysis: Analysis) -> Example:
    if example.fovea or not (analysis.marks and analysis.fovea):
        return example
    return replace(example, fovea=analysis.fovea, fovea_model_labelled=True)


def _with_marks(example: Example, analysis: Analysis, doubt_under: float) -> Example:
    if analysis.marks is None or (analysis.doubt or 0) >= doubt_under:
        return example
    if example.marks is None:
        return replace(example, marks=analysis.marks, model_labelled=True)
    disc = example.marks.disc
    if not example.has_cup and analysis.marks.cup and dice(disc, analysis.marks.disc) >= SAME_DISC:
        return replace(
            example, marks=contained(example.marks.with_drawn("cup", analysis.marks.cup)), cup_model_labelled=True
        )
    return example


def _with_eye(example: Example, analysis: Analysis) -> Example:
    """No verdict is taken when the disc lies well over on the side where the other eye has it."""
    if example.eye or analysis.marks is None:
        return example
    offset = (analysis.marks.disc.centre[0] - analysis.region.centre[0]) / analysis.marks.disc.diameter
    contradicted = abs(offset) > 1 and analysis.eye != ("OD" if offset > 0 else "OS")
    return example if contradicted else replace(example, eye=analysis.eye)


def tilt_temperature(cases: Sequence[Case]) -> float:
    """What to divide the tilt logit by for the least log-loss. Platt's softened targets keep it finite."""
    pairs = [case.tilt for case in cases if case.tilt and case.analysis.tilt_probability is not None]
    truth, probabilities = np.array(pairs, float).reshape(-1, 2).T
    tilted, untilted = truth.sum(), (1 - truth).sum()
    if min(tilted, untilted) < MIN_CALIBRATION_CASES:
        return 1.0
    targets = np.where(truth == 1, (tilted + 1) / (tilted + 2), 1 / (untilted + 2))
    logits = logit(probabilities.clip(1e-12, 1 - 1e-12))

    def log_loss(temperature: float) -> float:
        return float((np.logaddexp(0, logits / temperature) - targets * logits / temperature).mean())

    return round(float(minimize_scalar(log_loss, bounds=(0.5, 4), method="bounded").x), 3)
