"""Fine-tuning once for each fold, and trying each result on the patients that it has not seen."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from fundus_viewer.progress import CurvePoint, Progress, Reporter
from fundus_viewer.training import finetuning
from fundus_viewer.training.evaluation import run_case
from fundus_viewer.training.folds import Fold
from fundus_viewer.training.samples import load_example
from fundus_viewer.training.trials import Trial
from fundus_viewer.vision.device import Device, single_threaded_workers, usable_cores
from fundus_viewer.vision.model_file import ModelFile, Role, Weights, as_stored, mean_weights
from fundus_viewer.vision.pipeline.analyzer import Analyzer


class Candidate(NamedTuple):
    """The weights are the mean of the folds', so they have learned from every eye."""

    weights: dict[Role, Weights]
    trials: list[Trial]


class _Stopped(Exception):
    """Another fold has failed, or the run was interrupted."""


class CrossValidation:
    """Each fold has one thread to itself. No thread then waits for a core that is busy, and no result depends on it."""

    def __init__(
        self, model: ModelFile, roles: Sequence[Role], folds: Sequence[Fold], device: Device, report: Reporter
    ) -> None:
        self._model, self._roles, self._folds, self._device, self._report = model, roles, folds, device, report
        self._old = Analyzer(model, device)
        self._load = cache(load_example)
        self._stage = f"Training the {' and the '.join(roles)}"
        self._steps = sum(finetuning.steps_for(role, fold.learn) for role in roles for fold in folds)
        self._step_numbers, self._latest_step = itertools.count(1), 0
        self._stopped = threading.Event()

    def run(self) -> Candidate:
        with single_threaded_workers(usable_cores() if self._device.is_cpu else 1) as pool:
            try:
                results = list(pool.map(self._run_fold, range(len(self._folds))))
            finally:
                self._stopped.set()
        weights = {role: as_stored(mean_weights([each.weights[role] for each in results])) for role in self._roles}
        return Candidate(weights, [trial for each in results for trial in each.trials])

    def _run_fold(self, number: int) -> Candidate:
        fold, weights = self._folds[number], {}
        for role in self._roles:
            on_step = partial(self._on_step, role, number)
            weights[role] = finetuning.fine_tune(self._model, role, fold.learn, self._device, on_step, self._load)
        new = Analyzer(replace(self._model, weights=self._model.weights | weights), self._device)
        trials = [
            Trial(run_case(self._old, example), run_case(new, example), patient, number)
            for example, patient in zip(fold.test, fold.patients, strict=True)
        ]
        if Role.OUTLINER in self._roles:
            dices = tuple((trial.old.overlap or 0, trial.new.overlap or 0) for trial in trials)
            self._report(Progress(self._stage, self._latest_step, self._steps, dices=dices))
        return Candidate(weights, trials)

    def _on_step(self, role: Role, fold: int, step: int, loss: float) -> None:
        if self._stopped.is_set():
            raise _Stopped
        self._latest_step = next(self._step_numbers)
        self._report(Progress(self._stage, self._latest_step, self._steps, loss, CurvePoint(role, fold + 1, step)))
