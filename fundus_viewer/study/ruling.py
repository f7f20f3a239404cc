"""The one rule that decides an eye's final grading. Neither time nor order of saving plays a part."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.combining import averages
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import measure_many
from fundus_viewer.study.differences import across_the_flag, dispute, has_come_round
from fundus_viewer.study.remarks import TILT, combined_remarks
from fundus_viewer.study.revisions import UNTOUCHED, Grading, GradingStatus, Revision, in_force
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.storage.encoding import marks_for_digest

Rule = Literal["", "single", "mean", "adjudicated"]
MEANS_AT_A_TIME = 128  # their arrays fit the processor's cache


class Ruling(Struct, frozen=True, gc=False):
    grading: Grading = UNTOUCHED
    graders: tuple[str, ...] = ()
    rule: Rule = ""
    models: tuple[str, ...] = ()  # whose proposals those graders had
    questions: tuple[str, ...] = ()  # what is left for an adjudicator, in words
    drafting: tuple[str, ...] = ()  # who has a draft that does not count yet
    to_average: tuple[Marks, ...] = ()  # until `with_means` has drawn the grading's marks from them

    @property
    def tilt_is_open(self) -> bool:
        return TILT in self.questions


NO_RULING = Ruling()


def final_ruling(heads: Sequence[Revision], settings: Settings, stretch: float = 1.0) -> Ruling:
    [ruling] = with_means([rule_on(heads, settings)], [stretch])
    return ruling


def rule_on(heads: Sequence[Revision], settings: Settings) -> Ruling:
    """An adjudication that still stands; else the final gradings, if they agree; else the furthest draft."""
    heads = [head for head in heads if head.line != "facts" and (head.decides or head.grading.has_remarks)]
    if not heads:
        return NO_RULING
    if len(heads) == 1 and heads[0].line == "grading" and not heads[0].grading.standing:
        return _ruling(heads[0].grading, heads, "single")
    gradings, adjudications = in_force(heads, "grading"), in_force(heads, "adjudication")
    finals = [head for head in gradings if head.grading.is_final]
    if final_adjudications := [head for head in adjudications if head.grading.is_final]:
        ruling = _by_adjudication(final_adjudications, finals, settings)
    elif len(finals) > 1:
        ruling = _among_graders(finals, settings)
    else:
        ruling = _by_furthest(finals or gradings) if gradings else Ruling(graders=_names(adjudications))
    if not any(head.grading.has_remarks or head.grading.status == "draft" for head in heads):
        return ruling  # as for most eyes
    grading, contested = combined_remarks(ruling.grading, gradings, adjudications, settings.form)
    drafts = [head for head in heads if head.grading.status == "draft"] if grading.status != "draft" else []
    questions = tuple(dict.fromkeys([*ruling.questions, *contested]))
    return replace(ruling, grading=grading, questions=questions, drafting=_names(drafts))


def with_means(rulings: Sequence[Ruling], stretches: Sequence[float]) -> list[Ruling]:
    """Many at once take far less time each."""
    drawn = list(rulings)
    due = [number for number, ruling in enumerate(rulings) if ruling.to_average]
    for start in range(0, len(due), MEANS_AT_A_TIME):
        numbers = due[start : start + MEANS_AT_A_TIME]
        means = averages([rulings[number].to_average for number in numbers])
        measured = measure_many(means, [stretches[number] for number in numbers])
        for number, marks, measurements in zip(numbers, means, measured, strict=True):
            ruling = rulings[number]
            grading = replace(ruling.grading, marks=marks, stretch=stretches[number], measurements=measurements)
            drawn[number] = replace(ruling, grading=grading, to_average=())
    return drawn


def final_gradings(heads: Sequence[Revision]) -> list[Revision]:
    return [head for head in in_force(heads, "grading") if head.grading.is_final]


def outcomes_to_settle(heads: Sequence[Revision]) -> tuple[str, ...]:
    """What an adjudication has seen."""
    return tuple(sorted(_outcome(head.grading) for head in final_gradings(heads)))


def _by_adjudication(adjudications: Sequence[Revision], finals: Sequence[Revision], settings: Settings) -> Ruling:
    def stands(adjudication: Grading) -> bool:
        unseen = (head.grading for head in finals if _outcome(head.grading) not in adjudication.settles)
        return all(has_come_round(grading, adjudication, settings) for grading in unseen)

    standing = sorted((head for head in adjudications if stands(head.grading)), key=lambda head: head.id)
    if len({_outcome(head.grading) for head in standing}) == 1:
        return _ruling(standing[0].grading, standing, "adjudicated")
    reason = "two adjudications differ" if standing else "a grading has changed since the adjudication"
    return _disputed(reason, finals or adjudications)


def _by_furthest(gradings: Sequence[Revision]) -> Ruling:
    furthest = max(gradings, key=lambda head: (head.decides, head.depth, head.id))
    return _ruling(furthest.grading, [furthest], "single")


def _among_graders(heads: Sequence[Revision], settings: Settings) -> Ruling:
    finals = [head.grading for head in heads]
    if reason := dispute(finals, settings):
        return _disputed(reason, heads)
    if finals[0].status == "ungradable":
        return _ruling(replace(finals[0], reason="; ".join(sorted({each.reason for each in finals}))), heads, "mean")
    differ = any(each.vcdr != finals[0].vcdr or each.marks != finals[0].marks for each in finals[1:])
    status: GradingStatus = "corrected" if any(each.status == "corrected" for each in finals) else "accepted"
    mean = replace(
        finals[0],
        status=status,
        disc_missed=any(each.disc_missed for each in finals),
        cup_unjudgeable=any(each.cup_unjudgeable for each in finals),
        in_grid=all(each.in_grid for each in finals),
        findings_unknown=not any(each.is_examined for each in finals),
    )
    to_average = tuple(each.marks for each in finals if each.marks) if differ else ()
    return replace(_ruling(mean, heads, "mean"), to_average=to_average, questions=across_the_flag(finals, settings))


def _ruling(grading: Grading, heads: Sequence[Revision], rule: Rule) -> Ruling:
    return Ruling(grading, _names(heads), rule, tuple({head.grading.model for head in heads}))


def _disputed(reason: str, parties: Sequence[Revision]) -> Ruling:
    return replace(_ruling(Grading(status="disputed", reason=reason), parties, ""), questions=(reason,))


def _outcome(grading: Grading) -> str:
    """A digest of what can be disputed, so that a new note does not reopen an adjudication.

    Adjudications store it: whatever is added here must leave it as it was for the gradings that they ruled on.
    """
    marks = "ungradable" if grading.status == "ungradable" else grading.first_drawn or marks_for_digest(grading.marks)
    return hashlib.sha256(f"{marks} {grading.tilted}".encode()).hexdigest()[:16]


def _names(heads: Sequence[Revision]) -> tuple[str, ...]:
    return tuple(sorted({head.grader for head in heads}))
