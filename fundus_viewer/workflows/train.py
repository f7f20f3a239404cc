"""Training a model from a manifest, once or in folds."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Reporter, silent
from fundus_viewer.training.evaluation import Case, run_cases, summarise
from fundus_viewer.training.examples import Example
from fundus_viewer.training.grouping import assign_folds, split_off
from fundus_viewer.training.manifest import read_manifest
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.training.run import Plan, train_networks
from fundus_viewer.training.self_training import model_labelled, tilt_temperature
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import Device, choose_device
from fundus_viewer.vision.model_file import SUFFIX, Description, ModelFile, Role, read_model, write_model
from fundus_viewer.vision.pipeline.analyzer import Analyzer
from fundus_viewer.wording import counted

VALIDATION_FOLDS = 12  # one of them is kept for validation and calibration


def train(
    manifest: Path,
    out: Path,
    plan: Plan,
    *,
    datasets: Collection[str] = (),
    start: str | None = None,
    teacher: str | None = None,
    folds: int | None = None,
    device: str = "auto",
    report: Reporter = silent,
) -> tuple[list[Description], list[Case]]:
    """Train on the manifest's `train` split; give the models written and their validation cases.

    With `folds`, each fold is validated by a model trained on the others.
    """
    processor = choose_device(device)
    if start is None and Role.OUTLINER not in find_recipe(plan.recipe, plan.schedule):
        start = "default"  # the paper has a classifier only; the outlines come from ours
    parent = read_model(find_model(start)) if start else None
    teaching_model = _teacher(plan, parent, teacher, processor) if plan.networks(parent) else None
    examples = read_manifest(manifest, "train", datasets)
    assigned = assign_folds(examples, folds or VALIDATION_FOLDS, seed=0)
    if len(set(assigned)) < (folds or 2):
        raise FundusError(f"{manifest} has too few patients to set some aside for validation.")
    models, validated = [], []
    for fold in range(folds or 1):
        path = out.with_name(f"{out.stem}-fold{fold + 1}{SUFFIX}") if folds else out
        learn, held = split_off(examples, assigned, fold)
        if teaching_model:
            learn = model_labelled(run_cases(teaching_model, learn, report), plan.model_labels_under)
        labelled_by = teaching_model.model_id if teaching_model else ""
        model = train_networks(plan, learn, parent, out.with_suffix(".checkpoints"), processor, report, labelled_by)
        if _can_analyse(model):
            model, cases = _validated(model, held, processor, report)
            validated += cases
        name = re.sub(r"[\W_]+", "-", path.stem).strip("-") or plan.recipe
        models.append(write_model(path, replace(model, description=replace(model.description, name=name))))
    return models, validated


def _teacher(plan: Plan, parent: ModelFile | None, teacher: str | None, device: Device) -> Analyzer | None:
    """What labels the photos that people have not: the teacher, else the starting model."""
    if teacher is None:
        return Analyzer(parent, device) if parent and plan.model_labels_under and _can_analyse(parent) else None
    if not plan.model_labels_under:
        raise FundusError(f"The recipe “{plan.recipe}” follows its paper, which has no teacher.")
    model = read_model(find_model(teacher))
    if parent:  # a teacher may be an outliner alone
        networks = parent.description.networks | model.description.networks
        model = ModelFile(replace(model.description, networks=networks), parent.weights | model.weights)
    return Analyzer(model, device)


def _can_analyse(model: ModelFile) -> bool:
    return not model.description.missing_roles


def _validated(
    model: ModelFile, held: Sequence[Example], device: Device, report: Reporter
) -> tuple[ModelFile, list[Case]]:
    cases = run_cases(Analyzer(model, device), held, report)
    networks = dict(model.description.networks)
    if classifier := networks.get(Role.CLASSIFIER):
        networks[Role.CLASSIFIER] = replace(classifier, temperature=classifier.temperature * tilt_temperature(cases))
    scores = {name: round(estimate.value, 4) for name, estimate in summarise(cases).items()}
    return replace(model, description=replace(model.description, networks=networks, scores=scores)), cases


def notes_on_tilt(model: Description) -> list[str]:
    """What its classifier has made of the labels, if this run trained one."""
    record = model.training["networks"].get(Role.CLASSIFIER)
    if record is None:
        return []
    notes = []
    if record["tilt_is_shape"]:
        notes.append("The tilt labels follow the outlines' ovality, so they were taken as labels of the disc's shape.")
    if left_out := record["verdicts_without_disc"]:
        notes.append(f"Left out {counted(left_out, 'photo')} with a tilt label, in which no disc was found.")
    return notes
