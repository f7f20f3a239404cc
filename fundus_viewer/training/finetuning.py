"""Adapting a trained network to a few eyes, without the data that it first learned from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch.nn import functional

from fundus_viewer.errors import FundusError
from fundus_viewer.training import lessons
from fundus_viewer.training.examples import Example
from fundus_viewer.training.trainer import Batch, Batches, Schedule, fit
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import ModelFile, Weights, blended
from fundus_viewer.vision.networks import MobileUNet, Network, build_network

KEPT_OF_OLD = 0.25  # blending the old weights back in costs little here, and forgets less of other cameras
MAX_EYES = 600  # per network and run; holds memory and time down
_TEACHERS: dict[str, lessons.Teacher] = {
    "finder": lessons.find_disc,
    "outliner": partial(lessons.outline_disc, gently=True),
    "classifier": lessons.judge_tilt,
}
_RATES = {"finder": 2e-4, "outliner": 3e-4, "classifier": 3e-4}


class AnchoredBatches(Batches):
    """Where a target is unknown, the old network's own answer stands in, so that what is not taught does not drift."""

    anchor: Network

    def __getitem__(self, step: int) -> Batch:
        pixels, maps, scores = super().__getitem__(step)
        if not (maps.isnan().any() or scores.isnan().any()):
            return pixels, maps, scores
        with torch.no_grad():
            old = self.anchor(self.anchor.normalise(pixels))
        old_maps = functional.interpolate(old.maps, maps.shape[-2:], mode="bilinear").sigmoid()
        for index, name in enumerate(self.spec.scores):
            logit = old.scores[:, index] - (
                old.scores[:, self.spec.scores.index("untilted")] if name == "tilted" else 0
            )
            scores[:, index] = scores[:, index].where(
                ~scores[:, index].isnan(), logit if name == "ovality" else logit.sigmoid()
            )
        return pixels, maps.where(~maps.isnan(), old_maps), scores


def steps_for(role: str, eyes: int) -> int:
    return min(100 + 4 * eyes, 800) if role == "outliner" else min(60 + 2 * eyes, 400)


def fine_tune(
    model: ModelFile,
    role: str,
    examples: Sequence[Example],
    device: Device,
    on_step: Callable[[Network, int, float], None],
) -> Weights:
    spec = model.description.networks[role]
    network = build_network(spec, model.weights[role])
    if not isinstance(network, MobileUNet):
        raise FundusError(f"The {role} of {model.description.id} is a paper's baseline, which is not retrained.")
    # The first stages hold what all cameras share. Leaving them alone halves the time, and guards against forgetting.
    for stage in list(network.encoder.stages)[:2]:
        stage.requires_grad_(False)
    chosen = sorted(examples, key=lambda e: (not e.pointed_out, not e.corrected, e.picture))[:MAX_EYES]
    # Sets are drawn evenly, so a few missed discs or verdicts are not lost among many eyes without.
    chosen = [
        replace(e, dataset=str((e.pointed_out, e.tilted if role == "classifier" else e.corrected))) for e in chosen
    ]
    schedule = Schedule(steps_for(role, len(examples)), 8, _RATES[role], freeze_statistics=True)
    batches = AnchoredBatches(
        [lessons.load_source(e, spec) for e in chosen], _TEACHERS[role], spec, schedule.batch, seed=0
    )
    batches.anchor = build_network(spec, model.weights[role]).eval()
    fit(network, batches, schedule, device, partial(on_step, network))
    return blended(network.export_weights(), model.weights[role], KEPT_OF_OLD)
