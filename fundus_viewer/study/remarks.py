"""Putting everybody's verdicts, findings, answers and notes together, and naming those on which they differ."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from fundus_viewer.anatomy.lesions import Lesion, of_finding
from fundus_viewer.study.form import Answer, Form, FormField, as_answers
from fundus_viewer.study.placing import agreed_fovea, agreed_lesions, are_placed_apart, have_changed
from fundus_viewer.study.revisions import Grading, Revision, in_words

TILT, EYE = "the graders differ on tilt", "the graders differ on which eye it is"
QUALITY, FOVEA = "the graders differ on the photo's quality", "the graders differ on where the fovea is"
QUESTIONS = {"tilted": TILT, "eye": EYE, "quality": QUALITY, "fovea": FOVEA}  # by the verdict's field


def combined_remarks(
    grading: Grading, gradings: Sequence[Revision], adjudications: Sequence[Revision], form: Form
) -> tuple[Grading, list[str]]:
    """The grading with them all, and what an adjudicator has yet to rule on. Nobody's flag or note is dropped."""
    hearing = _Hearing(gradings, adjudications, is_gradable=grading.status != "ungradable")
    verdicts, findings = hearing.verdicts(), hearing.findings()
    combined = replace(
        grading,
        **verdicts,
        flagged=any(each.flagged for each in hearing.everyone),
        findings=findings,
        lesions=tuple(lesion for finding in findings for lesion in hearing.lesions(finding)),
        answers=as_answers(hearing.answers(form)),
        note=" | ".join(dict.fromkeys(each.note for each in hearing.everyone if each.note)),
    )
    return combined, hearing.questions


def sightings(heads: Sequence[Revision]) -> set[tuple[str, str]]:
    """Each grader's findings, with the grader."""
    gradings = (head for head in heads if head.line == "grading")
    return {(finding, head.grader.casefold()) for head in gradings for finding in head.grading.findings}


def placed_by_graders(heads: Sequence[Revision]) -> tuple[Lesion, ...]:
    return tuple(lesion for head in heads if head.line == "grading" for lesion in head.grading.lesions)


class _Hearing:
    """Each method gives what is agreed, and adds what is not to `questions`."""

    def __init__(self, gradings: Sequence[Revision], adjudications: Sequence[Revision], is_gradable: bool) -> None:
        self._heads, self._is_gradable = gradings, is_gradable
        self._graded, self._adjudicated = [head.grading for head in gradings], [head.grading for head in adjudications]
        self._finals = [each for each in self._graded if each.is_final]
        self.everyone = self._graded + self._adjudicated
        self._outlined = next((each for each in self.everyone if each.marks), None)
        self._ruled_out = {sighting for each in self._adjudicated for sighting in each.ruled_out}
        self._confirmed = {finding for each in self._adjudicated for finding in each.findings}
        self.questions: list[str] = []

    def verdicts(self) -> dict[str, Any]:
        verdicts = {}
        for name in (*QUESTIONS, "disc_size"):
            given = set(self._given(attrgetter(name)))
            verdicts[name] = agreed_fovea(given, self._outlined) if name == "fovea" else _the_only(given)
            if given and verdicts[name] is None and name in QUESTIONS and self._is_gradable:
                self.questions.append(QUESTIONS[name])
        taken_for = {each.eye or each.eye_on_show for each in self._finals} - {None}
        is_ruled_on = any(each.eye for each in self._adjudicated)
        if verdicts["eye"] and len(taken_for) > 1 and not is_ruled_on and self._is_gradable:
            self.questions.append(EYE)
        return verdicts

    def findings(self) -> tuple[str, ...]:
        seen = {finding for finding, _ in sightings(self._heads) - self._ruled_out}
        if contested := [_quoted(name) for name in sorted(seen - self._confirmed) if self._differ_on(name)]:
            self.questions.append(f"the graders differ on {', '.join(contested)}")
        return tuple(sorted(seen | self._confirmed))

    def lesions(self, finding: str) -> list[Lesion]:
        standing = [head for head in self._heads if (finding, head.grader.casefold()) not in self._ruled_out]
        of_finals = _by_grader([head for head in standing if head.grading.is_final], finding)
        ruled = [lesion for each in self._adjudicated for lesion in of_finding(each.lesions, finding)]
        seen = [lesion for each in self._adjudicated for lesion in of_finding(each.lesions_seen, finding)]
        if have_changed(seen, of_finding(placed_by_graders(self._heads), finding)):
            if ruled:
                self.questions.append(f"a grader has placed {_quoted(finding)} anew since the ruling")
            elif are_placed_apart(of_finals, self._outlined):
                self.questions.append(f"the graders place {_quoted(finding)} differently")
        return ruled or agreed_lesions(of_finals or _by_grader(standing, finding), self._outlined)

    def answers(self, form: Form) -> dict[str, Answer]:
        answers = {}
        for field in form:
            to_field = partial(_answer_to, field)
            given = list(filter(None, map(to_field, self.everyone))) if field.kind == "text" else self._given(to_field)
            if not given:
                continue
            if (agreed := field.agreed(given)) is not None:
                answers[field.name] = agreed
            elif self._is_gradable and not field.retired:
                self.questions.append(field.question)
        return answers

    def _given[Value](self, value_of: Callable[[Grading], Value | None]) -> list[Value]:
        """An adjudicator's outranks those of final gradings, which outrank those of drafts."""
        for gradings in (self._adjudicated, self._finals, self._graded):
            if given := [value for grading in gradings if (value := value_of(grading)) is not None]:
                return given
        return []

    def _differ_on(self, finding: str) -> bool:
        is_missed = any(each.is_examined and finding not in each.findings for each in self._finals)
        return is_missed and any(finding in each.findings for each in self._finals)


def _by_grader(heads: Sequence[Revision], finding: str) -> dict[str, list[Lesion]]:
    """A grader's two copies of a grading count together."""
    placed: dict[str, list[Lesion]] = {}
    for head in heads:
        for lesion in of_finding(head.grading.lesions, finding):
            if lesion not in (own := placed.setdefault(head.grader.casefold(), [])):
                own.append(lesion)
    return placed


def _answer_to(field: FormField, grading: Grading) -> Answer | None:
    return field.answer_in(grading.answers)


def _the_only[Value](values: set[Value]) -> Value | None:
    return next(iter(values)) if len(values) == 1 else None


def _quoted(finding: str) -> str:
    return f"“{in_words(finding)}”"
