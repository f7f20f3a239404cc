"""Letting a model label what people have not, and calibrating it on what they have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logit

from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example

MIN_CALIBRATION_CASES = 10


def model_labelled(cases: Sequence[Case]) -> list[Example]:
    """The examples, with the model's confident outlines and eye where they have none."""
    examples = []
    for case in cases:
        example, analysis = case.example, case.analysis
        if example.outlines is None and analysis.outlines and (analysis.doubt or 0) < DOUBTFUL + 0.25:
            example = replace(example, outlines=analysis.outlines, model_labelled=True)
        if example.eye is None and analysis.outlines and _macula_confirms(case):
            example = replace(example, eye=analysis.eye)
        examples.append(example)
    return examples


def _macula_confirms(case: Case) -> bool:
    """Whether the disc lies well over on the side where the predicted eye has it in a macula-centred photo."""
    analysis = case.analysis
    assert analysis.outlines is not None
    offset = (analysis.outlines.disc.centre[0] - analysis.region.centre[0]) / analysis.outlines.disc.diameter
    return analysis.eye == ("OD" if offset > 0 else "OS") and abs(offset) > 1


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
