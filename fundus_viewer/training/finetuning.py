"""Adapting a trained network to a few eyes, without the data that it first learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from fundus_viewer.training.dataset import Batch, BatchDataset, chances_of
from fundus_viewer.training.examples import Example
from fundus_viewer.training.samples import LoadedExample, Transform, load_example
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.training.trainer import fit
from fundus_viewer.training.transforms import disc_views, field_views
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import AMOUNTS, ModelFile, NetworkSpec, Role, Weights, blended
from fundus_viewer.vision.networks import MobileUNet, Network, build_network

KEPT_OF_OLD = 0.25  # blending the old weights back in costs little here, and forgets less of other cameras
_TRANSFORMS: dict[Role, Transform] = {
    Role.FINDER: field_views.for_finder,
    Role.OUTLINER: disc_views.for_outliner_gently,
    Role.CLASSIFIER: disc_views.for_classifier,
}
_RATES = {Role.FINDER: 2e-4, Role.OUTLINER: 3e-4, Role.CLASSIFIER: 3e-4}


@dataclass(kw_only=True)
class AnchoredDataset(BatchDataset):
    """Where a target is unknown, the old network's own answer stands in, so that what is not taught does not drift."""

    anchor: Network

    def __getitem__(self, step: int) -> Batch:
        batch = super().__getitem__(step)
        unknown_maps, unknown_scores = batch.maps.isnan(), batch.scores.isnan()
        if not (unknown_maps.any() or unknown_scores.any()):
            return batch
        with torch.no_grad():
            old = self.anchor(self.anchor.normalise(batch.pixels))
        old_maps = functional.interpolate(old.maps, batch.maps.shape[-2:], mode="bilinear").sigmoid()
        batch = batch._replace(maps=torch.where(unknown_maps, old_maps, batch.maps))
        if self.spec.scores:
            batch = batch._replace(scores=torch.where(unknown_scores, _as_targets(old.scores, self.spec), batch.scores))
        return batch


def steps_for(role: Role, examples: Sequence[Example]) -> int:
    eyes = len(examples)
    return min(100 + 4 * eyes, 800) if role is Role.OUTLINER else min(60 + 2 * eyes, 400)


def fine_tune(
    model: ModelFile,
    role: Role,
    examples: Sequence[Example],
    device: Device,
    on_step: Callable[[int, float], None],
    load: Callable[[Example, NetworkSpec], LoadedExample] = load_example,
) -> Weights:
    spec, old_weights = model.description.networks[role], model.weights[role]
    network = build_network(spec, old_weights)
    assert isinstance(network, MobileUNet)
    # The first stages hold what all cameras share. Leaving them alone halves the time, and guards against forgetting.
    network.encoder.freeze(stages=2)
    schedule = Schedule(steps=steps_for(role, examples), batch=8, rate=_RATES[role], freeze_statistics=True)
    dataset = AnchoredDataset(
        examples=[load(example, spec) for example in examples],
        chances=chances_of(examples, [_stratum(example, role) for example in examples], spec),
        transform=_TRANSFORMS[role],
        spec=spec,
        batch_size=schedule.batch,
        seed=0,
        anchor=build_network(spec, old_weights).eval(),
    )
    fit(network, dataset, schedule, device, on_step)
    return blended(network.export_weights(), old_weights, KEPT_OF_OLD)


def _stratum(example: Example, role: Role) -> tuple[bool, bool | None]:
    """A few missed discs, corrections or verdicts must not be lost among many eyes without."""
    return example.disc_missed, example.tilted if role is Role.CLASSIFIER else example.corrected


def _as_targets(outputs: Tensor, spec: NetworkSpec) -> Tensor:
    """A network's scores in the form that samples give them: probabilities, except for amounts."""
    logits = dict(zip(spec.scores, outputs.T, strict=True))
    if "tilted" in logits:
        logits["tilted"] = logits["tilted"] - logits["untilted"]
    return torch.stack([logit if name in AMOUNTS else logit.sigmoid() for name, logit in logits.items()], dim=1)
