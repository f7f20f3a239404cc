"""The one training loop. Each step's batch depends only on the seed, so a resumed run equals an unbroken one."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.training.lessons import Lesson, Source, Teacher
from fundus_viewer.training.losses import combined_loss
from fundus_viewer.vision.device import Device, usable_cores
from fundus_viewer.vision.model_file import NetworkSpec
from fundus_viewer.vision.networks import Network, Output

CHECKPOINT_SECONDS = 60

Batch = tuple[Tensor, Tensor, Tensor]  # pixels, maps, scores
Loss = Callable[[NetworkSpec, Output, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
    optimiser: Literal["adamw-cosine", "sgd-momentum", "adam-decay"] = "adamw-cosine"
    freeze_statistics: bool = False  # a few eyes of one camera must not reset what normalisation has learned

    def rate_at(self, step: int) -> float:
        if self.optimiser == "sgd-momentum":
            return self.rate
        if self.optimiser == "adam-decay":
            return self.rate / (1 + 1e-3 * step)
        warm_up = min((step + 1) / min(0.1 * self.steps, 150), 1)
        return float(self.rate * warm_up * (0.505 + 0.495 * np.cos(np.pi * step / self.steps)))

    def make_optimiser(self, network: Network) -> torch.optim.Optimizer:
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        if self.optimiser == "sgd-momentum":
            return torch.optim.SGD(parameters, self.rate, momentum=0.95)
        if self.optimiser == "adam-decay":
            return torch.optim.Adam(parameters, self.rate)
        kernels, others = [p for p in parameters if p.ndim > 1], [p for p in parameters if p.ndim <= 1]
        groups: list[dict[str, Any]] = [{"params": kernels}, {"params": others, "weight_decay": 0}]
        return torch.optim.AdamW(groups, weight_decay=0.05)


class Batches(Dataset[Batch]):
    """Small data sets are drawn more often than their size, and so are photos with an expert's cup."""

    def __init__(self, sources: Sequence[Source], teacher: Teacher, spec: NetworkSpec, size: int, seed: int) -> None:
        self.sources, self.teacher, self.spec, self.size, self.seed = sources, teacher, spec, size, seed
        self.closing: tuple[float, Teacher] = (np.inf, teacher)  # from which step another teacher takes over
        sizes = Counter(source.example.dataset for source in sources)
        weights = np.array([self._worth(source) / np.sqrt(sizes[source.example.dataset]) for source in sources])
        self.chances = weights / weights.sum()

    def _worth(self, source: Source) -> float:
        if "cup" not in self.spec.maps:
            return 1
        if source.example.model_labelled:
            return 0.5
        return 1.6 if source.outlines and source.outlines.cup_known and not source.example.cup_model_labelled else 1

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        chosen = rng.choice(len(self.sources), self.size, p=self.chances)
        teacher = self.closing[1] if step >= self.closing[0] else self.teacher
        return stack_lessons([teacher(self.sources[index], self.spec, rng) for index in chosen], self.spec)


def stack_lessons(lessons: Sequence[Lesson], spec: NetworkSpec) -> Batch:
    shape = next((target.shape for lesson in lessons for target in lesson.maps.values()), (1, 1))
    unknown = np.full(shape, np.nan, np.float32)
    maps = np.array([[lesson.maps.get(name, unknown) for name in spec.maps] for lesson in lessons], np.float32)
    scores = np.array([[lesson.scores.get(name, np.nan) for name in spec.scores] for lesson in lessons], np.float32)
    return (
        torch.from_numpy(np.stack([lesson.pixels for lesson in lessons])),
        torch.from_numpy(maps),
        torch.from_numpy(scores),
    )


def fit(
    network: Network,
    batches: Batches,
    schedule: Schedule,
    device: Device,
    on_step: Callable[[int, float], None],
    loss_of: Loss = combined_loss,
    checkpoint: Path | None = None,
) -> None:
    """Train in place. `on_step` gets the steps done and the loss, and may raise to stop the run."""
    layout = network.float32_layout if device.dtype == torch.float32 else torch.channels_last
    network.to(device.target, memory_format=layout)  # type: ignore[call-overload]
    optimiser = schedule.make_optimiser(network)
    first = _resume(checkpoint, network, optimiser) if checkpoint and checkpoint.exists() else 0
    steps = range(first, schedule.steps)
    workers = 0 if device.is_cpu else min(usable_cores() - 1, 12)
    loader = DataLoader(batches, None, sampler=steps, num_workers=workers, pin_memory=device.target.type == "cuda")
    frozen_norms = [m for m in network.modules() if isinstance(m, torch.nn.BatchNorm2d) and not m.weight.requires_grad]
    saved = time.monotonic()
    for step, batch in zip(steps, loader, strict=True):
        torch.manual_seed(batches.seed * 1_000_003 + step)
        network.train(not schedule.freeze_statistics)
        for norm in frozen_norms:
            norm.eval()
        pixels, maps, scores = (tensor.to(device.target, non_blocking=True) for tensor in batch)
        with device.training_precision():
            output = network(network.normalise(pixels).contiguous(memory_format=layout))
        loss = loss_of(network.spec, output, maps, scores)
        if not loss.isfinite():
            raise FundusError(f"Training diverged at step {step}: the loss is no number.")
        optimiser.zero_grad()
        loss.backward()
        if schedule.optimiser == "adamw-cosine":
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate_at(step)
        optimiser.step()
        if checkpoint and (step + 1 == schedule.steps or time.monotonic() - saved > CHECKPOINT_SECONDS):
            _save(checkpoint, network, optimiser, step + 1)
            saved = time.monotonic()
        on_step(step + 1, loss.item())
    network.eval()


def _save(path: Path, network: Network, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    tensors["run/step"] = torch.tensor(step)
    with written_aside(path) as scratch:
        scratch.write_bytes(safetensors.torch.save({name: t.cpu().contiguous() for name, t in tensors.items()}))


def _resume(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> int:
    sections: dict[str, dict[str, Tensor]] = {}
    for key, tensor in safetensors.torch.load(path.read_bytes()).items():
        section, name = key.split("/")
        sections.setdefault(section, {})[name] = tensor
    network.load_state_dict(sections.pop("network"))
    step = int(sections.pop("run")["step"])
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(index): s for index, s in sections.items()}})
    return step
