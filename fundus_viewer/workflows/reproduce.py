"""A paper's own experiment: cross-validation over whole data sets. The folds' models are thrown away."""

import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.training.alone import Answer, answer
from fundus_viewer.training.evaluation import run_cases
from fundus_viewer.training.examples import Example
from fundus_viewer.training.grouping import assign_folds, split_off
from fundus_viewer.training.manifest import read_manifest
from fundus_viewer.training.run import Plan, train_networks
from fundus_viewer.training.run_keys import digest_of, run_key
from fundus_viewer.training.self_training import model_labelled
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import Device, choose_device
from fundus_viewer.vision.model_file import Role, read_model
from fundus_viewer.vision.pipeline.analyzer import Analyzer
from fundus_viewer.vision.runner import Runner
from fundus_viewer.workflows.paper_figures import PUBLISHED, FoldAnswers

_DRAWS = {Role.FINDER: "disc", Role.OUTLINER: "cup"}


class _Experiment(NamedTuple):
    """One network, and the photos that are dealt into its folds."""

    name: str
    role: Role
    examples: list[Example]


def reproduce(
    manifest: Path,
    folder: Path,
    plan: Plan,
    *,
    datasets: Collection[str] = (),
    split: str | None = None,
    folds: int = 5,
    first: int | None = None,
    device: str = "auto",
    report: Reporter = silent,
) -> list[FoldAnswers]:
    """Run the `first` of the folds, or all. A finished fold's answers stay in `folder`, and are not computed again."""
    if plan.recipe not in PUBLISHED:
        raise FundusError(f"There is no paper “{plan.recipe}”. Choose from: {', '.join(PUBLISHED)}.")
    if not (roles := list(plan.networks(None))):
        raise FundusError("--steps leaves no network to train.")
    run = _Run(plan, folder / "folds", choose_device(device), report)
    examples = read_manifest(manifest, split, datasets)
    if Role.CLASSIFIER in roles:
        experiments = _of_tilt(examples, run)
    else:
        experiments = _of_outlines(examples, roles, as_in_the_paper=not datasets)
    if not experiments:
        raise FundusError(f"{manifest} has no photos with the labels that “{plan.recipe}” learns.")
    dealt = [assign_folds(experiment.examples, folds, seed=0) for experiment in experiments]
    for experiment, assigned in zip(experiments, dealt, strict=True):
        if len(set(assigned)) < folds:
            raise FundusError(f"{manifest} has too few patients for {folds} folds of the {experiment.name}.")
    return [
        FoldAnswers(fold + 1, run.answers(experiment, assigned, fold))
        for experiment, assigned in zip(experiments, dealt, strict=True)
        for fold in range(min(first or folds, folds))
    ]


@dataclass(frozen=True)
class _Run:
    plan: Plan
    folder: Path
    device: Device
    report: Reporter

    def answers(self, experiment: _Experiment, assigned: Sequence[int], fold: int) -> list[Answer]:
        role, (learn, held) = experiment.role, split_off(experiment.examples, assigned, fold)
        recipe = self.plan.networks(None)[role]
        schedules = [stage.schedule for stage in recipe.stages]
        key = run_key(digest_of(learn), digest_of(held), recipe.spec, schedules, self.plan.seed)
        kept, checkpoints = self.folder / f"{key}.json", self.folder / f"{key}.checkpoints"
        with suppress(FileNotFoundError, msgspec.DecodeError):  # a damaged record is made again
            return msgspec.json.decode(kept.read_bytes(), type=list[Answer])

        def report(progress: Progress) -> None:
            self.report(replace(progress, stage=f"Fold {fold + 1} of the {experiment.name}: {progress.stage.lower()}"))

        of_this_network = replace(self.plan, steps={"all": 0, role: recipe.steps})
        model = train_networks(of_this_network, learn, None, checkpoints, self.device, report)
        runner = Runner(model.description.networks[role], model.weights[role], self.device)
        answers = [answer(runner, example) for example in held]
        with written_aside(kept) as scratch:
            scratch.write_bytes(msgspec.json.encode(answers))
        shutil.rmtree(checkpoints)
        return answers


def _of_tilt(examples: list[Example], run: _Run) -> list[_Experiment]:
    """Cho et al. deal all their photos into one set of folds."""
    if all(example.tilted is None for example in examples):
        return []
    if run.plan.model_labels_under and not all(example.has_disc for example in examples):
        default = Analyzer(read_model(find_model(None)), run.device)
        examples = model_labelled(run_cases(default, examples, run.report), run.plan.model_labels_under)
    return [_Experiment("tilt", Role.CLASSIFIER, examples)]


def _of_outlines(examples: Sequence[Example], roles: Sequence[Role], as_in_the_paper: bool) -> list[_Experiment]:
    """Sevastopolsky keeps each set to itself. A manifest that has none of the paper's sets is taken whole."""
    experiments = {}
    for dataset in dict.fromkeys(example.dataset for example in examples):
        for role in roles:
            mark = _DRAWS[role]
            labelled = [each for each in examples if each.dataset == dataset and each.marks and each.marks.knows(mark)]
            if labelled:
                experiments[dataset, f"{mark}_dice"] = _Experiment(f"{dataset} {mark}s".strip(), role, labelled)
    published = [experiments[figure] for figure in experiments if figure in PUBLISHED["sevastopolsky"]]
    return published if as_in_the_paper and published else list(experiments.values())
