"""Batches of samples. Each step's batch depends only on the seed, so a resumed run equals an unbroken one."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.training.examples import Example
from fundus_viewer.training.samples import LoadedExample, Sample, Transform
from fundus_viewer.vision.model_file import NetworkSpec

FOVEA_WORTH = 2.2  # so that half of the finder's samples have an expert's fovea


class Batch(NamedTuple):
    pixels: Tensor
    maps: Tensor
    scores: Tensor


@dataclass(kw_only=True)
class BatchDataset(Dataset[Batch]):
    """Indexed by the training step."""

    examples: Sequence[LoadedExample]
    chances: Floats  # of each example, from `chances_of`
    transform: Transform
    spec: NetworkSpec
    batch_size: int
    seed: int
    closing_transform: Transform | None = None  # takes over from the step `closing_from`
    closing_from: float = 0

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        chosen = rng.choice(len(self.examples), self.batch_size, p=self.chances).tolist()
        transform = self.closing_transform if self.closing_transform and step >= self.closing_from else self.transform
        return collate([transform(self.examples[index], self.spec, rng) for index in chosen], self.spec)


def chances_of(examples: Sequence[Example], strata: Sequence[Hashable], spec: NetworkSpec) -> Floats:
    """Small strata, such as data sets, are drawn more often than their size, and so are experts' cups and foveas."""
    sizes = Counter(strata)
    worths = np.array([_worth(example, spec) for example in examples])
    weights = worths / np.sqrt([sizes[stratum] for stratum in strata])
    return weights / weights.sum()


def collate(samples: Sequence[Sample], spec: NetworkSpec) -> Batch:
    names = spec.maps or tuple(samples[0].maps)  # a network that draws nothing may still be told where to look
    map_size = next((target.shape for sample in samples for target in sample.maps.values()), (1, 1))
    unknown = np.full(map_size, np.nan, np.float32)
    maps = np.array([[sample.maps.get(name, unknown) for name in names] for sample in samples], np.float32)
    scores = np.array([[sample.scores.get(name, np.nan) for name in spec.scores] for sample in samples], np.float32)
    pixels = np.stack([sample.pixels for sample in samples])
    return Batch(torch.from_numpy(pixels), torch.from_numpy(maps), torch.from_numpy(scores))


def _worth(example: Example, spec: NetworkSpec) -> float:
    if "fovea" in spec.maps:
        return FOVEA_WORTH if example.fovea and not example.fovea_model_labelled else 1
    if "cup" not in spec.maps:
        return 1
    if example.model_labelled:
        return 0.5
    return 1.6 if example.has_cup and not example.cup_model_labelled else 1
