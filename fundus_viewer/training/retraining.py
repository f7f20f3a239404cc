"""One retraining run: fine-tune, compare on held-out eyes, and keep what passes the gate."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fundus_viewer.progress import Progress, Reporter
from fundus_viewer.training import finetuning
from fundus_viewer.training.evaluation import Case, run_cases
from fundus_viewer.training.gate import Trial, Verdict, judge_outlines, judge_tilt
from fundus_viewer.training.holding_out import Split
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import ModelFile, Role, Weights, as_stored
from fundus_viewer.vision.networks import Network
from fundus_viewer.vision.pipeline.analyzer import Analyzer

CURVE_POINTS = 5
CURVE_EYES = 16


class Run(NamedTuple):
    weights: dict[Role, Weights]  # of the networks that passed
    verdicts: list[Verdict]
    trials: Sequence[Trial] = ()
    eyes_learned: int = 0


def retrain_networks(model: ModelFile, roles: Collection[Role], split: Split, device: Device, report: Reporter) -> Run:
    def cases_with(weights: dict[Role, Weights], count: int | None = None) -> list[Case]:
        return run_cases(Analyzer(replace(model, weights=model.weights | weights), device), split.held[:count])

    def watch(role: Role, total: int, network: Network, step: int, loss: float) -> None:
        # The curve is only shown. Choosing a step by it would flatter the gate.
        is_due = role is Role.OUTLINER and (step == 1 or step % (total // CURVE_POINTS) == 0)
        score = _mean_overlap(cases_with({role: network.export_weights()}, CURVE_EYES)) if is_due else None
        report(Progress(f"Training the {role}", step, total, loss, score))

    trained = {}
    for role in roles:
        examples = [example for example in split.learn if role is Role.CLASSIFIER or not example.model_labelled]
        on_step = partial(watch, role, finetuning.steps_for(role, len(examples)))
        trained[role] = as_stored(finetuning.fine_tune(model, role, examples, device, on_step))
    report(Progress("Comparing the old and the new model", 0, 0))
    classifier = trained.pop(Role.CLASSIFIER, None)
    old = new = cases_with({})
    passed: dict[Role, Weights] = {}
    verdicts = []
    if trained:  # the finder and the outliner pass or fail together
        new = cases_with(trained)
        verdicts.append(judge_outlines(old, new, split))
        if verdicts[-1].passed:
            passed.update(trained)
    if classifier:
        verdicts.append(judge_tilt(old, cases_with(passed | {Role.CLASSIFIER: classifier}), split))
        if verdicts[-1].passed:
            passed[Role.CLASSIFIER] = classifier
    return Run(passed, verdicts, list(map(Trial, old, new, split.held_groups)), eyes_learned=len(split.learn))


def _mean_overlap(cases: Sequence[Case]) -> float | None:
    overlaps = [case.overlap or 0 for case in cases if not case.example.model_labelled]
    return float(np.mean(overlaps)) if overlaps else None
