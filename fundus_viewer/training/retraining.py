"""One retraining run: fine-tune, compare on held-out eyes, and keep what passes the gate."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fundus_viewer.progress import Progress, Reporter
from fundus_viewer.training.evaluation import Case, run_cases
from fundus_viewer.training.finetuning import fine_tune, steps_for
from fundus_viewer.training.gate import Split, Verdict, judge_outlines, judge_tilt
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import ModelFile, Weights, as_stored
from fundus_viewer.vision.networks import Network
from fundus_viewer.vision.pipeline import Analyzer

CURVE_POINTS = 5
CURVE_EYES = 16


class Run(NamedTuple):
    weights: dict[str, Weights]  # of the networks that passed
    verdicts: list[Verdict]
    old: list[Case]
    new: list[Case]


def retrain_networks(model: ModelFile, roles: Collection[str], parts: Split, device: Device, report: Reporter) -> Run:
    def cases(weights: dict[str, Weights], count: int | None = None) -> list[Case]:
        return run_cases(Analyzer(replace(model, weights=model.weights | weights), device), parts.held[:count])

    def watch(role: str, total: int, network: Network, step: int, loss: float) -> None:
        # The curve is only shown. Choosing a step by it would flatter the gate.
        due = role == "outliner" and (step == 1 or step % (total // CURVE_POINTS) == 0)
        score = _overlap(cases({role: network.export_weights()}, CURVE_EYES)) if due else None
        report(Progress(f"Training the {role}", step, total, loss, score))

    trained = {}
    for role in roles:
        examples = [example for example in parts.learn if role == "classifier" or not example.model_labelled]
        on_step = partial(watch, role, steps_for(role, len(examples)))
        trained[role] = as_stored(fine_tune(model, role, examples, device, on_step))
    report(Progress("Comparing the old and the new model", 0, 0))
    old = new = cases({})
    passed, verdicts = dict[str, Weights](), []
    if outlining := {role: weights for role, weights in trained.items() if role != "classifier"}:
        new = cases(outlining)
        verdicts.append(judge_outlines(old, new, parts))
        passed |= outlining if verdicts[-1].passed else {}
    if "classifier" in trained:
        verdicts.append(judge_tilt(old, cases(passed | {"classifier": trained["classifier"]}), parts))
        passed |= {"classifier": trained["classifier"]} if verdicts[-1].passed else {}
    return Run(passed, verdicts, old, new)


def _overlap(cases: Sequence[Case]) -> float | None:
    overlaps = [case.overlap or 0 for case in cases if not case.example.model_labelled]
    return float(np.mean(overlaps)) if overlaps else None
