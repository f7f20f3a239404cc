"""Replaying a network's recorded kernels. Launching a small network's one by one takes longer than they run."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from fundus_viewer.vision.networks import Output

BATCHES = (1, 4, 16, 64)  # a recording has one size, so a batch is padded to the next of these


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    pixels: Tensor  # each replay reads these, and overwrites the output
    output: Output


class Replayed:
    def __init__(self, compute: Callable[[Tensor], Output], target: torch.device) -> None:
        self._compute, self._target = compute, target
        self._recordings: dict[int, _Recording] = {}

    def __call__(self, pixels: Tensor) -> Output:
        """The output holds until the next call."""
        size = next(size for size in BATCHES if size >= len(pixels))
        with torch.cuda.device(self._target):
            if size not in self._recordings:
                self._recordings[size] = self._record(pixels.new_zeros((size, *pixels.shape[1:]), device=self._target))
            recording = self._recordings[size]
            recording.pixels[: len(pixels)].copy_(pixels)
            recording.graph.replay()
        return Output(*(None if tensor is None else tensor[: len(pixels)] for tensor in recording.output))

    def _record(self, pixels: Tensor) -> _Recording:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._compute(pixels)  # cuDNN plans at the first call, which cannot be recorded
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = self._compute(pixels)
        return _Recording(graph, pixels, output)
