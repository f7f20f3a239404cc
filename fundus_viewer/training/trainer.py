"""The one training loop."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.training.dataset import BatchDataset
from fundus_viewer.training.losses import Loss, combined_loss
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.vision.device import Device, usable_cores
from fundus_viewer.vision.networks import Network

CHECKPOINT_SECONDS = 60
SAMPLES_WORTH_A_LOADER = 5000  # a process takes seconds to start, and holds a copy of the photos


def fit(
    network: Network,
    dataset: BatchDataset,
    schedule: Schedule,
    device: Device,
    on_step: Callable[[int, float], None],
    loss_of: Loss = combined_loss,
    checkpoint: Path | None = None,
) -> None:
    """Train in place. `on_step` gets the steps done and the loss, and may raise to stop the run."""
    layout = network.float32_layout if device.dtype == torch.float32 else torch.channels_last
    network.to(device.target, memory_format=layout)  # type: ignore[call-overload]
    network.zero_grad()  # those of layers that an earlier stage trained would count towards the clipping
    optimiser = schedule.make_optimiser(network)
    first = _resume(checkpoint, network, optimiser) if checkpoint and checkpoint.exists() else 0
    steps = range(first, schedule.steps)
    workers = 0 if device.is_cpu else min(usable_cores() - 1, len(steps) * schedule.batch // SAMPLES_WORTH_A_LOADER)
    loader = DataLoader(
        dataset, batch_size=None, sampler=steps, num_workers=workers, pin_memory=device.target.type == "cuda"
    )
    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    frozen_norms = [norm for norm in norms if not norm.weight.requires_grad]
    saved = time.monotonic()
    for step, batch in zip(steps, loader, strict=True):
        torch.manual_seed(dataset.seed * 1_000_003 + step)
        network.train(not schedule.freeze_statistics)
        for norm in frozen_norms:
            norm.eval()
        pixels, maps, scores = (tensor.to(device.target, non_blocking=True) for tensor in batch)
        with device.training_precision():
            output = network(network.normalise(pixels).contiguous(memory_format=layout))
        loss = loss_of(network.spec, output, maps, scores)
        optimiser.zero_grad()
        loss.backward()
        if schedule.optimiser == "adamw-cosine":
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate_at(step)
        optimiser.step()
        loss_value = loss.item()  # a step's only wait for the GPU
        if not math.isfinite(loss_value):
            raise FundusError(f"Training diverged at step {step}: the loss is no number.")
        is_last = step + 1 == schedule.steps
        if is_last:
            optimiser.state.clear()  # two thirds of a checkpoint, and of no more use
        if checkpoint and (is_last or time.monotonic() - saved > CHECKPOINT_SECONDS):
            _save(checkpoint, network, optimiser, step + 1)
            saved = time.monotonic()
        on_step(step + 1, loss_value)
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
    by_parameter = {int(index): state for index, state in sections.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": by_parameter})
    # The fused optimiser takes for granted that a moment lies in memory as its parameter does.
    for parameter, state in optimiser.state.items():
        state |= {name: torch.empty_like(parameter).copy_(moment) for name, moment in state.items() if moment.ndim}
    return step
