"""Running one network on a batch of pictures, on whichever device there is."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fundus_viewer.anatomy.outline import Box, Floats, Pixels
from fundus_viewer.vision.cuda_graphs import BATCHES, Replayed
from fundus_viewer.vision.device import Device, choose_device
from fundus_viewer.vision.fusing import for_inference
from fundus_viewer.vision.gpu_thread import Pooled, on_gpu_thread
from fundus_viewer.vision.model_file import NetworkSpec, Score, Weights
from fundus_viewer.vision.networks import Output, build_network

log = logging.getLogger(__name__)
_MIRRORED = 1  # the view after the plain one


class Prediction(NamedTuple):
    maps: dict[str, Floats]  # logits: one per view (plain, then mirrored and flipped back)
    scores: dict[Score, float]
    features: Floats | None


class Runner:
    """When the GPU runs out of memory it halves the batch, and at last moves to the CPU."""

    def __init__(self, spec: NetworkSpec, weights: Weights, device: Device, gives_features: bool = False) -> None:
        self.spec, self._weights, self._gives_features = spec, weights, gives_features
        self._is_small = spec.architecture == "mobile-unet"
        self._largest_batch = max(BATCHES) if self._is_small or not device.is_cpu else 1
        self._run: Callable[[Sequence[Pixels]], list[Prediction]] = self._in_batches
        if device.is_cpu:
            self._place(device)
            return
        self._run = Pooled(self._in_batches)
        try:
            on_gpu_thread(partial(self._place, device))
        except torch.OutOfMemoryError:
            self._move_to_cpu()

    def scorer_weights(self, score: Score) -> Floats:
        return self._weights["scorer.weight"][self.spec.scores.index(score)].astype(np.float32)

    def feature_box(self, seen: Box) -> Box:
        return self._network.feature_box(seen)

    def __call__(self, pictures: Sequence[Pixels]) -> list[Prediction]:
        return self._run(pictures) if pictures else []

    def _in_batches(self, pictures: Sequence[Pixels]) -> list[Prediction]:
        predictions: list[Prediction] = []
        while batch := pictures[len(predictions) : len(predictions) + self._largest_batch]:
            try:
                predictions += self._predict(np.stack(batch))
            except torch.OutOfMemoryError:
                if self.device.is_cpu and len(batch) == 1:
                    raise
                self._make_room(len(batch))
        return predictions

    def _place(self, device: Device) -> None:
        self._network, self.device = for_inference(build_network(self.spec, self._weights), device), device
        is_replayed = device.target.type == "cuda" and self._is_small
        self._compute = Replayed(self._views_of, device.target) if is_replayed else self._views_of

    def _make_room(self, failed_batch: int) -> None:
        if failed_batch > 1:
            self._largest_batch = failed_batch // 2
            log.warning("The GPU ran out of memory; going on in batches of %d.", self._largest_batch)
        else:
            self._move_to_cpu()

    def _move_to_cpu(self) -> None:
        self._place(choose_device("cpu"))
        log.warning("The GPU ran out of memory; going on with the CPU.")

    @torch.inference_mode()
    def _predict(self, pixels: Pixels) -> list[Prediction]:
        output = self._compute(torch.from_numpy(pixels))
        maps, scores, features = arrays = [None if each is None else each.cpu().numpy() for each in output]
        if self.device.dtype == torch.float16 and not all(each is None or np.isfinite(each).all() for each in arrays):
            log.warning("Half precision overflowed; going on in single precision.")
            self._place(replace(self.device, dtype=torch.float32))
            return self._predict(pixels)
        if scores is not None and self.spec.mirror and "right_eye" in self.spec.scores:
            scores[:, _MIRRORED, self.spec.scores.index("right_eye")] *= -1
        return [
            Prediction(
                maps={} if maps is None else dict(zip(self.spec.maps, maps[index].swapaxes(0, 1), strict=True)),
                scores={}
                if scores is None
                else dict(zip(self.spec.scores, scores[index].mean(0).tolist(), strict=True)),
                features=None if features is None else features[index].mean(0),
            )
            for index in range(len(pixels))
        ]

    def _views_of(self, pixels: Tensor) -> Output:
        batch = pixels.to(self.device.target)
        if self.spec.mirror:
            batch = torch.cat([batch, batch.flip(2)])
        prepared = self._network.normalise(batch).to(self.device.dtype)
        output = self._network(prepared, with_maps=not self._gives_features)
        features = output.features if self._gives_features else None
        return Output(self._by_view(output.maps), self._by_view(output.scores), self._by_view(features))

    def _by_view(self, tensor: Tensor | None) -> Tensor | None:
        """Indexed by picture, then by view, with mirrored maps flipped back."""
        if tensor is None:
            return None
        views = list(tensor.float().chunk(2 if self.spec.mirror else 1))
        is_spatial = tensor.ndim == 4
        if self.spec.mirror and is_spatial:
            views[_MIRRORED] = views[_MIRRORED].flip(3)
        return torch.stack(views, 1).contiguous()
