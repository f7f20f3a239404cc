"""A Gaussian process that no odd lesson can sway, and that says how much each lesson left out speaks for it."""

from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.outline import Floats

CLOSE_ENOUGH = 0.05  # disc radii, which is about as much in the vCDR; what a grader leaves unmoved is off by less
UNMOVED_VARIANCE = CLOSE_ENOUGH**2 / 3  # of an error that is anywhere within that
TAIL_WEIGHT = 6  # the degrees of freedom of Student's t
MOST_EVIDENCE = 3.0  # that one lesson can give, for or against
ROUNDS = 4


class Observations(NamedTuple):
    """A row for each lesson."""

    values: Floats  # a column for each output
    hardness: Floats  # how many times the usual scatter to expect
    unmoved: np.ndarray


class Fit(NamedTuple):
    weights: Floats  # an eye's likeness to the lessons, times these, is its prediction
    left_out: Floats  # each lesson's prediction by the others
    evidence: Floats  # for each output, the log-likelihood of those predictions over that of predicting no change


def fit(likeness: Floats, seen: Observations, usual_scatter: Floats, noise_share: float) -> Fit:
    """`noise_share` is the variance of a lesson's own noise over that of the style."""
    hardness, unmoved = seen.hardness[:, None], seen.unmoved[:, None]
    own_variance = hardness**2 + np.where(unmoved, UNMOVED_VARIANCE / np.mean(usual_scatter**2), 0)
    trust = np.ones_like(hardness)
    for _ in range(ROUNDS):
        noise = noise_share * own_variance / trust
        inverse = np.linalg.inv(likeness + np.diagflat(noise))
        weights, precisions = inverse @ seen.values, np.diag(inverse)[:, None]
        errors = weights / precisions  # of each lesson, when it is left out
        others_variance = np.maximum(1 / precisions - noise, 0) / noise_share
        surprise = np.mean((errors / usual_scatter) ** 2, axis=1, keepdims=True) / (own_variance + others_variance)
        trust = np.minimum((TAIL_WEIGHT + 1) / (TAIL_WEIGHT + surprise), 1)

    def log_likelihood(misses: Floats) -> Floats:
        """An unmoved outline speaks only against what is further from it than is close enough."""
        beyond = np.maximum(np.abs(misses) - np.where(unmoved, CLOSE_ENOUGH, 0), 0) / (usual_scatter * hardness)
        return -(TAIL_WEIGHT + 1) / 2 * np.log1p(beyond**2 / TAIL_WEIGHT)

    evidence = (log_likelihood(errors) - log_likelihood(seen.values)).clip(-MOST_EVIDENCE, MOST_EVIDENCE)
    return Fit(weights, seen.values - errors, evidence.sum(axis=0))
