"""Training a recipe's networks on examples."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter
from fundus_viewer.training.dataset import BatchDataset, chances_of
from fundus_viewer.training.examples import Example
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.training.recipes.recipe import NetworkRecipe, Recipe, Stage
from fundus_viewer.training.run_keys import digest_of, run_key
from fundus_viewer.training.samples import LoadedExample
from fundus_viewer.training.trainer import fit
from fundus_viewer.training.transforms.tilt_labels import shape_tilt
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import SUFFIX, Description, ModelFile, NetworkSpec, Role, Weights, blended
from fundus_viewer.vision.networks import MobileUNet, Network, build_network

CLOSING_FROM = 0.62  # of the steps


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    steps: Mapping[str, int] = field(default_factory=dict)  # by role, or "all"; 0 keeps the starting model's network
    batch: int | None = None
    seed: int = 0
    blend: float = 0  # the share of the starting model's weights that is mixed back in at the end
    schedule: str = "quick"

    @property
    def model_labels_under(self) -> float:
        """A doubt; 0 for a recipe that learns from people's labels alone."""
        return max(recipe.model_labels_under for recipe in find_recipe(self.recipe, self.schedule).values())

    def networks(self, start: ModelFile | None) -> Recipe:
        """Those to train, with this plan's steps and batch."""
        recipes = find_recipe(self.recipe, self.schedule)
        if unknown := set(self.steps) - {*recipes, "all"}:
            raise FundusError(f"The recipe “{self.recipe}” has no “{min(unknown)}”, only: {', '.join(recipes)}.")
        planned = {}
        for role, recipe in recipes.items():
            steps = self.steps.get(role, self.steps.get("all", recipe.steps))
            if not steps:
                continue
            if start and _is_of_another_schedule(recipe, role, start):
                other = "published" if self.schedule == "quick" else "quick"
                raise FundusError(f"The {role} of {start.description.id} can go on only with --schedule {other}.")
            if self.blend and not _weights_to_continue(recipe, role, start):
                raise FundusError(f"There is nothing to blend the {role} with: start from a model of the same recipe.")
            planned[role] = recipe.resized(steps, self.batch)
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
    tilt_is_shape = _labels_are_shape(examples)
    examples = [replace(example, tilt_is_shape=tilt_is_shape) for example in examples]
    for role, recipe in plan.networks(start).items():
        taken = [example for example in examples if recipe.takes(example)]
        if not taken:
            raise FundusError(f"No training photo has the labels that the {role} needs.")
        if recipe.fit_spec:
            recipe = replace(recipe, spec=recipe.fit_spec(recipe.spec, taken))
        loaded = []
        for example in taken:
            loaded.append(recipe.load(example, recipe.spec))
            report(Progress(f"Reading photos for the {role}", len(loaded), len(taken)))
        torch.manual_seed(plan.seed)
        network = _starting_network(recipe, role, start, loaded)
        done, labels = 0, digest_of(taken)
        for number, stage in enumerate(recipe.stages):
            if stage.freezes_stem:
                network.freeze_stem()
            dataset = _dataset(recipe.spec, stage, loaded, plan.seed + 1000 * number, closes=start is not None)
            schedules_so_far = [each.schedule for each in recipe.stages[: number + 1]]
            key = run_key(labels, tilt_is_shape, recipe.spec, schedules_so_far, plan.seed, parent, labelled_by)
            on_step = partial(_report_step, report, f"Training the {role}", done, recipe.steps)
            fit(network, dataset, stage.schedule, device, on_step, recipe.loss, checkpoints / f"{role}-{key}{SUFFIX}")
            done += stage.schedule.steps
        trained = network.export_weights()
        specs[role] = recipe.spec
        weights[role] = blended(trained, weights[role], plan.blend) if plan.blend else trained
        records[role] = {
            "steps": recipe.steps,
            "batch": recipe.stages[0].schedule.batch,
            "photos": dict(Counter(example.dataset for example in taken)),
            "model_labelled": sum(example.model_labelled for example in taken),
            "cup_model_labelled": sum(example.cup_model_labelled for example in taken),
            "labelled_by": labelled_by,
            "blend": plan.blend,
        }
        if role is Role.CLASSIFIER:
            without_disc = sum(each.tilted is not None and not recipe.takes(each) for each in examples)
            records[role] |= {"tilt_is_shape": tilt_is_shape, "verdicts_without_disc": without_disc}
    training = {
        "recipe": plan.recipe,
        "schedule": plan.schedule,
        "seed": plan.seed,
        "eyes": len(examples),
        "networks": records,
    }
    return ModelFile(Description(plan.recipe, specs, parent=parent, training=training), weights)


def _report_step(report: Reporter, task: str, before: int, total: int, step: int, loss: float) -> None:
    report(Progress(task, before + step, total, loss))


def _dataset(spec: NetworkSpec, stage: Stage, loaded: Sequence[LoadedExample], seed: int, closes: bool) -> BatchDataset:
    examples = [each.example for each in loaded]
    return BatchDataset(
        examples=loaded,
        chances=chances_of(examples, [example.dataset for example in examples], spec),
        transform=stage.transform,
        spec=spec,
        batch_size=stage.schedule.batch,
        seed=seed,
        closing_transform=stage.closing_transform if closes else None,
        closing_from=CLOSING_FROM * stage.schedule.steps,
    )


def _is_of_another_schedule(recipe: NetworkRecipe, role: Role, start: ModelFile) -> bool:
    """A paper's two schedules scale the inputs differently, so that neither can use the other's weights."""
    old = start.description.networks.get(role)
    return old is not None and old.architecture == recipe.spec.architecture and old.centred != recipe.spec.centred


def _weights_to_continue(recipe: NetworkRecipe, role: Role, start: ModelFile | None) -> Weights | None:
    """The starting model's, if it has this very network."""
    if start is None or role not in start.weights:
        return None
    uncalibrated = replace(start.description.networks[role], temperature=1, photo_shape=recipe.spec.photo_shape)
    return start.weights[role] if uncalibrated == recipe.spec else None


def _starting_network(
    recipe: NetworkRecipe, role: Role, start: ModelFile | None, loaded: Sequence[LoadedExample]
) -> Network:
    weights = _weights_to_continue(recipe, role, start)
    network = build_network(recipe.spec, weights)
    if weights:
        if isinstance(network, MobileUNet):
            network.freeze_stem()
        return network
    if start and role in start.weights and isinstance(network, MobileUNet) and _is_mobile(start, role):
        network.take_over(start.weights[role])
        if recipe.spec.score_stride != start.description.networks[role].score_stride:
            torch.nn.init.zeros_(network.scorer.weight)  # it weighed other features
        return network
    outliner = None
    if start and Role.OUTLINER in start.weights:
        outliner = build_network(start.description.networks[Role.OUTLINER], start.weights[Role.OUTLINER])
    if isinstance(network, MobileUNet) and isinstance(outliner, MobileUNet):
        network.encoder = outliner.encoder  # it already knows discs
    else:
        network.start_from_imagenet()
    if recipe.prepare:
        recipe.prepare(network, loaded)
    return network


def _is_mobile(model: ModelFile, role: Role) -> bool:
    return model.description.networks[role].architecture == "mobile-unet"


def _labels_are_shape(examples: Sequence[Example]) -> bool:
    """Whether the tilt labels merely restate the outlines' ovality, rather than a clinician's judgement."""
    agreeing = defaultdict(list)  # by verdict, so that a rare one counts
    for example in examples:
        if example.marks and example.tilted is not None:
            by_shape = shape_tilt(example.marks.disc.points)
            agreeing[example.tilted].append(abs(by_shape - example.tilted) < 0.5)
    return all(np.mean(of_verdict) >= 0.97 for of_verdict in agreeing.values())
