"""Training a recipe's networks on examples."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter
from fundus_viewer.training import transforms
from fundus_viewer.training.dataset import BatchDataset, chances_of
from fundus_viewer.training.examples import Example
from fundus_viewer.training.recipes import RECIPES, NetworkRecipe
from fundus_viewer.training.samples import LoadedExample, load_example
from fundus_viewer.training.trainer import fit
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import SUFFIX, Description, ModelFile, Role, Weights, blended
from fundus_viewer.vision.networks import Inception, MobileUNet, Network, build_network

CLOSING_FROM = 0.62  # of the steps


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    steps: Mapping[str, int] = field(default_factory=dict)  # by role, or "all"; 0 keeps the starting model's network
    batch: int | None = None
    seed: int = 0
    blend: float = 0  # the share of the starting model's weights that is mixed back in at the end

    def networks(self, start: ModelFile | None) -> dict[Role, NetworkRecipe]:
        """Those to train, with this plan's steps and batch."""
        if self.recipe not in RECIPES:
            raise FundusError(f"There is no recipe “{self.recipe}”. Choose from: {', '.join(RECIPES)}.")
        recipes = RECIPES[self.recipe]
        if unknown := set(self.steps) - {*recipes, "all"}:
            raise FundusError(f"The recipe “{self.recipe}” has no “{min(unknown)}”, only: {', '.join(recipes)}.")
        planned = {}
        for role, recipe in recipes.items():
            steps = self.steps.get(role, self.steps.get("all", recipe.schedule.steps))
            if not steps:
                continue
            if self.blend and not _weights_to_continue(recipe, role, start):
                raise FundusError(f"There is nothing to blend the {role} with: start from a model of the same recipe.")
            schedule = replace(recipe.schedule, steps=steps, batch=self.batch or recipe.schedule.batch)
            planned[role] = replace(recipe, schedule=schedule)
        return planned


def train_networks(
    plan: Plan,
    examples: Sequence[Example],
    start: ModelFile | None,
    checkpoints: Path,
    device: Device,
    report: Reporter,
    labelled_by: str = "",
) -> ModelFile:
    """Train the plan's networks. Those that it leaves out are the starting model's.

    `labelled_by` is the id of the model that gave the examples' model-labelled parts.
    """
    specs, weights = (dict(start.description.networks), dict(start.weights)) if start else ({}, {})
    parent = start.description.id if start else ""
    records: dict[Role, dict[str, Any]] = {}
    for role, recipe in plan.networks(start).items():
        taken = [example for example in examples if recipe.takes(example)]
        if not taken:
            raise FundusError(f"No training photo has the labels that the {role} needs.")
        loaded = []
        for example in taken:
            loaded.append(load_example(example, recipe.spec))
            report(Progress(f"Reading photos for the {role}", len(loaded), len(taken)))
        torch.manual_seed(plan.seed)
        network = _starting_network(recipe, role, start, loaded)
        dataset = _dataset(recipe, loaded, plan.seed, closes=start is not None)
        checkpoint = checkpoints / f"{role}-{_run_key(recipe, taken, plan.seed, parent, labelled_by)}{SUFFIX}"
        on_step = partial(_report_step, report, f"Training the {role}", recipe.schedule.steps)
        fit(network, dataset, recipe.schedule, device, on_step, recipe.loss, checkpoint)
        trained = network.export_weights()
        specs[role] = recipe.spec
        weights[role] = blended(trained, weights[role], plan.blend) if plan.blend else trained
        records[role] = {
            "steps": recipe.schedule.steps,
            "batch": recipe.schedule.batch,
            "photos": dict(Counter(example.dataset for example in taken)),
            "model_labelled": sum(example.model_labelled for example in taken),
            "cup_model_labelled": sum(example.cup_model_labelled for example in taken),
            "labelled_by": labelled_by,
            "blend": plan.blend,
        }
    training = {"recipe": plan.recipe, "seed": plan.seed, "eyes": len(examples), "networks": records}
    return ModelFile(Description(plan.recipe, specs, parent=parent, training=training), weights)


def _report_step(report: Reporter, stage: str, total: int, step: int, loss: float) -> None:
    report(Progress(stage, step, total, loss))


def _run_key(recipe: NetworkRecipe, examples: Sequence[Example], *settings: object) -> str:
    """A checkpoint belongs to exactly one run, so that other settings never resume from it."""
    labels = [
        (example.name, example.tilted, round(example.marks.disc.area) if example.marks else None)
        for example in examples
        if not example.model_labelled
    ]
    return hashlib.sha256(repr((labels, recipe.spec, recipe.schedule, *settings)).encode()).hexdigest()[:12]


def _dataset(recipe: NetworkRecipe, loaded: Sequence[LoadedExample], seed: int, closes: bool) -> BatchDataset:
    examples, transform = [each.example for each in loaded], recipe.transform
    if transform is transforms.for_classifier:
        transform = partial(transforms.for_classifier, labels_are_shape=_labels_are_shape(examples))
    return BatchDataset(
        examples=loaded,
        chances=chances_of(examples, [example.dataset for example in examples], recipe.spec),
        transform=transform,
        spec=recipe.spec,
        batch_size=recipe.schedule.batch,
        seed=seed,
        closing_transform=recipe.closing_transform if closes else None,
        closing_from=CLOSING_FROM * recipe.schedule.steps,
    )


def _weights_to_continue(recipe: NetworkRecipe, role: Role, start: ModelFile | None) -> Weights | None:
    """The starting model's, if it has this very network."""
    if start is None or role not in start.weights:
        return None
    uncalibrated = replace(start.description.networks[role], temperature=1)
    return start.weights[role] if uncalibrated == recipe.spec else None


def _starting_network(
    recipe: NetworkRecipe, role: Role, start: ModelFile | None, loaded: Sequence[LoadedExample]
) -> Network:
    weights = _weights_to_continue(recipe, role, start)
    network = build_network(recipe.spec, weights)
    if weights:
        if isinstance(network, MobileUNet):
            network.encoder.freeze(stages=1)  # it has little left to learn, and costs a third of a step
        return network
    outliner = None
    if start and Role.OUTLINER in start.weights:
        outliner = build_network(start.description.networks[Role.OUTLINER], start.weights[Role.OUTLINER])
    if isinstance(network, MobileUNet) and isinstance(outliner, MobileUNet):
        network.encoder = outliner.encoder  # it already knows discs
    else:
        network.start_from_imagenet()
    if isinstance(network, Inception):
        total = torch.as_tensor(sum(torch.from_numpy(each.pixels).float() for each in loaded))
        network.mean_picture.copy_(network.normalise(total[None] / len(loaded)))
    return network


def _labels_are_shape(examples: Sequence[Example]) -> bool:
    """Whether the tilt labels merely restate the outlines' ovality, rather than a clinician's judgement."""
    agree = [
        abs(transforms.shape_tilt(example.marks.disc.points) - example.tilted) < 0.5
        for example in examples
        if example.marks and example.tilted is not None and not example.model_labelled
    ]
    return not agree or bool(np.mean(agree) >= 0.97)
