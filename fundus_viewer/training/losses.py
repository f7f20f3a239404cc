"""Losses. Each skips the targets that are NaN, so an unknown cup teaches nothing."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from fundus_viewer.vision.model_file import AMOUNTS, NetworkSpec
from fundus_viewer.vision.networks import Output

Loss = Callable[[NetworkSpec, Output, Tensor, Tensor], Tensor]  # the last two are the maps and scores to learn

_SCORE_WEIGHTS = {"fundus": 0.3, "right_eye": 0.5, "upside_down": 0.5, "sideways": 0.2, "blur": 0.5}


def _log_dice(probabilities: Tensor, truth: Tensor, smoothing: float) -> Tensor:
    overlap = 2 * (probabilities * truth).sum((-2, -1)) + smoothing
    return -torch.log(overlap / ((probabilities.square() + truth.square()).sum((-2, -1)) + smoothing))


def known_mean(losses: Tensor, known: Tensor) -> Tensor:
    return (losses * known).sum() / known.sum().clamp(min=1)


def combined_loss(spec: NetworkSpec, output: Output, maps: Tensor, scores: Tensor) -> Tensor:
    """Cross-entropy plus log-Dice on the maps, cross-entropy on the verdicts, Huber on the amounts."""
    total = scores.new_zeros(())
    if output.maps is not None:
        logits = functional.interpolate(output.maps.float().contiguous(), maps.shape[-2:], mode="bilinear")
        known = ~maps[:, :, 0, 0].isnan()  # an unknown map is NaN throughout
        truth = maps.nan_to_num()
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((2, 3))
        total = total + len(spec.maps) * known_mean(2 * entropy + _log_dice(logits.sigmoid(), truth, 10), known)
    if output.scores is None:
        return total
    predicted = dict(zip(spec.scores, output.scores.float().T, strict=True))
    if "tilted" in predicted:  # a two-way softmax is the sigmoid of the difference
        predicted["tilted"] = predicted["tilted"] - predicted.pop("untilted")
    for name, values in predicted.items():
        target = scores[:, spec.scores.index(name)]
        measure = functional.smooth_l1_loss if name in AMOUNTS else functional.binary_cross_entropy_with_logits
        losses = measure(values, target.nan_to_num(), reduction="none")
        total = total + _SCORE_WEIGHTS.get(name, 1.0) * known_mean(losses, ~target.isnan())
    return total


def log_dice_loss(spec: NetworkSpec, output: Output, maps: Tensor, scores: Tensor) -> Tensor:
    """Sevastopolsky's −log Dice."""
    assert output.maps is not None
    return _log_dice(output.maps.float().sigmoid(), maps, 1e-3).mean()
