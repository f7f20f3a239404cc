"""An eye under the old model and under a new one that has not learned from it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.eyes import can_be_styled
from fundus_viewer.style.lessons import Lesson, lesson_from, picture_digest
from fundus_viewer.style.style import Style
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example

UNNAMED = ""  # in place of the new model's id, which it gets once it is saved


class Trial(NamedTuple):
    old: Case
    new: Case
    patient: int
    fold: int

    @property
    def example(self) -> Example:
        return self.old.example

    @property
    def dice_gain(self) -> float:
        return (self.new.overlap or 0) - (self.old.overlap or 0)

    @property
    def brier_gain(self) -> float:
        return (self.old.brier_score or 0) - (self.new.brier_score or 0)


def lesson_of(case: Case, model: str) -> Lesson | None:
    example, plain = case.example, Summary.of(case.analysis)
    if not (example.teaches_style and example.marks and can_be_styled(plain)) or case.analysis.missed(example.marks):
        return None
    return lesson_from(model, example.picture, plain, example.marks, example.shown)


def as_graders_would_see(trials: Sequence[Trial], old_style: Style, old_model: str) -> list[Trial]:
    """Each model in a style that it has learned from the other folds. The old one also keeps what it had besides."""
    folds = [trial.fold for trial in trials]
    old = _in_style([trial.old for trial in trials], folds, old_model, old_style.lessons, old_style.vcdr_flag)
    new = _in_style([trial.new for trial in trials], folds, UNNAMED, [], old_style.vcdr_flag)
    return [trial._replace(old=before, new=after) for trial, before, after in zip(trials, old, new, strict=True)]


def _in_style(cases: list[Case], folds: list[int], model: str, known: Sequence[Lesson], vcdr_flag: float) -> list[Case]:
    lessons = [lesson_of(case, model) for case in cases]
    tested = {picture_digest(case.example.picture) for case in cases}
    besides = [lesson for lesson in known if lesson.picture not in tested]
    styled = list(cases)
    for fold in set(folds):
        others = [lesson for lesson, its_fold in zip(lessons, folds, strict=True) if lesson and its_fold != fold]
        numbers = [number for number, its_fold in enumerate(folds) if its_fold == fold]
        plain = [Summary.of(cases[number].analysis) for number in numbers]
        for number, result in zip(numbers, Style(others + besides, vcdr_flag).applied_to(model, plain), strict=True):
            if result:
                case = cases[number]
                styled[number] = Case(case.example, replace(case.analysis, marks=result.summary.marks))
    return styled
