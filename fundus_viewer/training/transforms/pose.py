"""How an eye lies in a sample: mirrored or not, and which way up."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.training.examples import Example
from fundus_viewer.training.warping import mirrors, random_turn
from fundus_viewer.vision.model_file import NetworkSpec, Score

UPSIDE_DOWN_SHARE, SIDEWAYS_SHARE = 0.25, 0.08
LEVEL_DEGREES = 5  # the fovea lies some 7° below the disc, so a sample that is turned further tells nothing by it


class Pose(NamedTuple):
    turn: Floats  # from the example to the sample
    scores: dict[Score, float]  # those that it settles


def random_pose(example: Example, spec: NetworkSpec, rng: Generator, squeeze: float) -> Pose:
    """Only a network that tells which way is up gets pictures that are not upright."""
    tells_up = "upside_down" in spec.scores
    is_level = tells_up and rng.random() < 0.75
    turn = random_turn(rng, LEVEL_DEGREES if is_level else 15, squeeze)
    draw = rng.random()
    if tells_up and draw < SIDEWAYS_SHARE:
        quarter_turn = rng.choice([-1, 1]) * np.array([[0, -1], [1, 0]])
        return Pose(quarter_turn @ turn, {"sideways": 1})
    if is_level and draw > 1 - UPSIDE_DOWN_SHARE / 0.75:
        return Pose(-turn, {"sideways": 0, "upside_down": 1})
    scores: dict[Score, float] = {"sideways": 0, "upside_down": 0 if is_level else np.nan}
    if example.eye:
        scores["right_eye"] = float(example.eye == ("OS" if mirrors(turn) else "OD"))
    return Pose(turn, scores)
