"""One retraining run: fine-tune by cross-validation, and keep what passes the gate."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from fundus_viewer.progress import Reporter
from fundus_viewer.style.lessons import Lesson
from fundus_viewer.style.style import Style
from fundus_viewer.training import gate
from fundus_viewer.training.cross_validation import CrossValidation
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.folds import make_folds
from fundus_viewer.training.grouping import group_examples
from fundus_viewer.training.trials import UNNAMED, Trial, as_graders_would_see, lesson_of
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.doubt import odds_of, scaled
from fundus_viewer.vision.model_file import ModelFile, Role

DOUBT_PERCENTILES = (50, 75, 90)


@dataclass
class Run:
    model: ModelFile  # the old one, with the networks that have passed
    learned: dict[Role, list[Example]] = field(default_factory=dict)  # by each of those
    verdicts: list[gate.Verdict] = field(default_factory=list)
    trials: Sequence[Trial] = ()  # of the outlines, as graders would see them
    lessons: list[Lesson] = field(default_factory=list)  # for the style of new outlining networks


class Retraining:
    """`style` is the study's, or None where it is off. `already_learned` holds digests of pictures."""

    def __init__(
        self,
        parent: ModelFile,
        examples: Sequence[Example],
        already_learned: Mapping[Role, Collection[str]],
        style: Style | None,
        device: Device,
        report: Reporter,
    ) -> None:
        self._examples = sorted(examples, key=lambda example: example.picture)
        self._patients = group_examples(self._examples) if examples else []
        self._already_learned, self._style, self._device, self._report = already_learned, style, device, report
        self._run = Run(parent)

    def run(self, roles: Collection[Role]) -> Run:
        if outlining := [role for role in (Role.FINDER, Role.OUTLINER) if role in roles]:
            self._retrain_outlines(outlining)
        if Role.CLASSIFIER in roles:
            self._retrain_classifier()
        return self._run

    def _retrain_outlines(self, roles: list[Role]) -> None:
        """The finder and the outliner pass or fail together."""
        run, old = self._run, self._run.model
        outlined = [number for number, example in enumerate(self._examples) if not example.model_labelled]
        examples = [self._examples[number] for number in outlined]
        patients = [self._patients[number] for number in outlined]
        folds = make_folds(examples, patients, self._already_learned[Role.OUTLINER])
        if refusal := gate.too_few_corrections(folds):
            run.verdicts.append(refusal)
            return
        weights, trials = CrossValidation(old, roles, folds, self._device, self._report).run()
        factor = _doubt_factor(trials)
        trials = [trial._replace(new=_with_doubt_scaled(trial.new, factor)) for trial in trials]
        run.trials = as_graders_would_see(trials, self._style, old.description.id) if self._style else trials
        run.verdicts.append(gate.judge_outlines(trials, run.trials, folds))
        if run.verdicts[-1].passed:
            outliner = old.description.networks[Role.OUTLINER]
            outliner = replace(outliner, doubt_factor=round(outliner.doubt_factor * factor, 4))
            description = replace(old.description, networks=old.description.networks | {Role.OUTLINER: outliner})
            run.model = ModelFile(description, old.weights | weights)
            run.learned |= dict.fromkeys(roles, examples)
            run.lessons = [lesson for trial in trials if (lesson := lesson_of(trial.new, UNNAMED))]

    def _retrain_classifier(self) -> None:
        run = self._run
        folds = make_folds(self._examples, self._patients, self._already_learned[Role.CLASSIFIER])
        if refusal := gate.too_few_verdicts(folds):
            run.verdicts.append(refusal)
            return
        weights, trials = CrossValidation(run.model, [Role.CLASSIFIER], folds, self._device, self._report).run()
        run.verdicts.append(gate.judge_tilt(trials))
        if run.verdicts[-1].passed:
            run.model = replace(run.model, weights=run.model.weights | weights)
            run.learned[Role.CLASSIFIER] = self._examples


def _doubt_factor(trials: Sequence[Trial]) -> float:
    """A network that has had to move its edges draws them more vaguely. This leaves as many eyes doubtful as before.

    It is fitted to the whole doubt, and the model applies it to the edges' part, which is most of it.
    """
    doubts = [(trial.old.analysis.doubt, trial.new.analysis.doubt) for trial in trials]
    odds = [(odds_of(old), odds_of(new)) for old, new in doubts if old and new]
    if not odds:
        return 1.0
    old_odds, new_odds = np.percentile(odds, DOUBT_PERCENTILES, axis=0).T
    return float(np.exp(np.mean(np.log(old_odds / new_odds))))


def _with_doubt_scaled(case: Case, factor: float) -> Case:
    doubt = case.analysis.doubt
    return Case(case.example, msgspec.structs.replace(case.analysis, doubt=doubt and scaled(doubt, factor)))
