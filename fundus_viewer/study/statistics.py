"""Measures of agreement. Each takes an array with a row for each eye and a column for each reader."""

from typing import NamedTuple

import numpy as np


class Limits(NamedTuple):
    """The mean of the first reader less the second, and the 95% limits of agreement."""

    bias: float
    low: float
    high: float


def icc(ratings: np.ndarray) -> float | None:
    """ICC(2,1) of Shrout and Fleiss: two-way random effects, absolute agreement, single rater."""
    eyes, raters = ratings.shape
    if eyes < 3:
        return None
    between_eyes = raters * ratings.mean(axis=1).var(ddof=1)
    between_raters = eyes * ratings.mean(axis=0).var(ddof=1)
    residuals = ratings - ratings.mean(axis=0) - ratings.mean(axis=1, keepdims=True) + ratings.mean()
    error = (residuals**2).sum() / ((eyes - 1) * (raters - 1))
    total = between_eyes + (raters - 1) * error + raters * (between_raters - error) / eyes
    return float((between_eyes - error) / total) if total > 1e-12 else None


def kappa(verdicts: np.ndarray) -> float | None:
    """Cohen's kappa for two readers' yes or no; undefined when all the answers are the same."""
    if len(np.unique(verdicts)) < 2:
        return None
    from sklearn.metrics import cohen_kappa_score

    return float(cohen_kappa_score(verdicts[:, 0], verdicts[:, 1]))


def bland_altman(ratings: np.ndarray) -> Limits | None:
    if len(ratings) < 2:
        return None
    differences = ratings[:, 0] - ratings[:, 1]
    bias, spread = float(differences.mean()), 1.96 * float(differences.std(ddof=1))
    return Limits(bias, bias - spread, bias + spread)
