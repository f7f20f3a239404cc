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
from fundus_viewer.training import lessons
from fundus_viewer.training.examples import Example
from fundus_viewer.training.recipes import RECIPES, Course
from fundus_viewer.training.trainer import Batches, fit
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import Description, ModelFile, blended
from fundus_viewer.vision.networks import Inception, MobileUNet, Network, build_network

CLOSING_FROM = 0.62


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    steps: Mapping[str, int] = field(default_factory=dict)  # by role, or "all"; 0 keeps the starting model's network
    batch: int | None = None
    seed: int = 0
    blend: float = 0  # the share of the starting model's weights that is mixed back in at the end

    def courses(self, start: ModelFile | None) -> dict[str, Course]:
        if self.recipe not in RECIPES:
            raise FundusError(f"There is no recipe “{self.recipe}”. Choose from: {', '.join(RECIPES)}.")
        recipe = RECIPES[self.recipe]
        if unknown := set(self.steps) - {*recipe, "all"}:
            raise FundusError(f"The recipe “{self.recipe}” has no “{min(unknown)}”, only: {', '.join(recipe)}.")
        courses = {}
        for role, course in recipe.items():
            steps, batch = (
                self.steps.get(role, self.steps.get("all", course.schedule.steps)),
                self.batch or course.schedule.batch,
            )
            if steps:
                courses[role] = replace(course, schedule=replace(course.schedule, steps=steps, batch=batch))
        if self.blend and (fresh := [role for role in courses if not _continues(courses[role], role, start)]):
            raise FundusError(f"There is nothing to blend the {fresh[0]} with: start from a model of the same recipe.")
        return courses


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
    record: dict[str, Any] = {}
    for role, course in plan.courses(start).items():
        taken = [example for example in examples if course.takes(example)]
        if not taken:
            raise FundusError(f"No training photo has the labels that the {role} needs.")
        sources = []
        for example in taken:
            sources.append(lessons.load_source(example, course.spec))
            report(Progress(f"Reading photos for the {role}", len(sources), len(taken)))
        torch.manual_seed(plan.seed)
        network = _starting_network(course, role, start, sources)
        teacher = course.teacher
        if teacher is lessons.judge_tilt:
            teacher = partial(lessons.judge_tilt, labels_are_shape=_labels_are_shape(taken))
        # A checkpoint belongs to exactly one run, so that other settings never resume from it.
        run = [(e.name, e.tilted, e.outlines and round(e.outlines.disc.area)) for e in taken if not e.model_labelled]
        identity = repr((run, course.spec, course.schedule, plan.seed, start and start.description.id, labelled_by))
        checkpoint = checkpoints / f"{role}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.safetensors"
        batches = Batches(sources, teacher, course.spec, course.schedule.batch, plan.seed)
        if start and course.closing:
            batches.closing = CLOSING_FROM * course.schedule.steps, course.closing
        on_step = partial(_report_step, report, f"Training the {role}", course.schedule.steps)
        fit(network, batches, course.schedule, device, on_step, course.loss, checkpoint)
        trained = network.export_weights()
        specs[role], weights[role] = course.spec, blended(trained, weights[role], plan.blend) if plan.blend else trained
        record[role] = {
            "steps": course.schedule.steps,
            "batch": course.schedule.batch,
            "photos": dict(Counter(example.dataset for example in taken)),
            "model_labelled": sum(example.model_labelled for example in taken),
            "cup_model_labelled": sum(example.cup_model_labelled for example in taken),
            "labelled_by": labelled_by,
            "blend": plan.blend,
        }
    parent = start.description.id if start else ""
    training = {"recipe": plan.recipe, "seed": plan.seed, "eyes": len(examples), "networks": record}
    return ModelFile(Description(plan.recipe, specs, parent=parent, training=training), weights)


def _report_step(report: Reporter, stage: str, total: int, step: int, loss: float) -> None:
    report(Progress(stage, step, total, loss))


def _continues(course: Course, role: str, start: ModelFile | None) -> bool:
    spec = start.description.networks.get(role) if start else None
    return spec is not None and replace(spec, temperature=1) == course.spec


def _starting_network(course: Course, role: str, start: ModelFile | None, sources: list[lessons.Source]) -> Network:
    known = start.description.networks if start else {}
    if start and _continues(course, role, start):
        network = build_network(course.spec, start.weights[role])
        if isinstance(network, MobileUNet):
            network.encoder.stages[0].requires_grad_(False)  # it has little left to learn, and costs a third of a step
        return network
    network = build_network(course.spec)
    outliner = build_network(known["outliner"], start.weights["outliner"]) if start and "outliner" in known else None
    if isinstance(network, MobileUNet) and isinstance(outliner, MobileUNet):
        network.encoder = outliner.encoder  # it already knows discs
    else:
        network.start_from_imagenet()
    if isinstance(network, Inception):
        total = sum(torch.from_numpy(source.pixels).float() for source in sources)
        network.mean_picture.copy_(network.normalise(torch.as_tensor(total)[None] / len(sources)))
    return network


def _labels_are_shape(examples: Sequence[Example]) -> bool:
    """Whether the tilt labels merely restate the outlines' ovality, rather than a clinician's judgement."""
    agree = [
        abs(lessons.shape_tilt(example.outlines.disc.points) - example.tilted) < 0.5
        for example in examples
        if example.outlines and example.tilted is not None and not example.model_labelled
    ]
    return not agree or bool(np.mean(agree) >= 0.97)
