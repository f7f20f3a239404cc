"""The one rule that decides an eye's final grading. Neither time nor order of saving plays a part."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from fundus_viewer.anatomy.combining import average_marks
from fundus_viewer.study.revisions import FACT_NAMES, UNTOUCHED, Facts, Grading, GradingStatus, Revision
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.storage.encoding import marks_for_digest

Value = TypeVar("Value")
Rule = Literal["", "single", "mean", "adjudicated"]


class Ruling(NamedTuple):
    grading: Grading = UNTOUCHED
    graders: tuple[str, ...] = ()
    rule: Rule = ""


NO_RULING = Ruling()


def final_ruling(heads: Sequence[Revision], settings: Settings, stretch: float = 1.0) -> Ruling:
    """An adjudication that saw today's final gradings; else those, if they agree; else the furthest draft."""
    gradings = [head for head in heads if head.line == "grading"]
    adjudications = [head for head in heads if head.line == "adjudication" and head.grading.is_final]
    if not adjudications and len(gradings) <= 1:
        return Ruling(gradings[0].grading, _names(gradings), "single") if gradings else NO_RULING
    gradings.sort(key=_by_grader)
    adjudications.sort(key=lambda head: head.id)
    if adjudications:
        ruling = _by_adjudication(adjudications, heads)
    else:
        ruling = _among_graders(gradings, settings, stretch)
    everyone = [head.grading for head in gradings + adjudications]
    return ruling._replace(grading=_with_remarks(ruling.grading, everyone))


def final_gradings(heads: Sequence[Revision]) -> list[Revision]:
    return sorted((head for head in heads if head.line == "grading" and head.grading.is_final), key=_by_grader)


def outcomes_to_settle(heads: Sequence[Revision]) -> tuple[str, ...]:
    """What an adjudication has to have seen in order to stand."""
    return tuple(sorted(_outcome(head.grading) for head in final_gradings(heads)))


def combined_facts(heads: Sequence[Revision]) -> Facts:
    """Where two copies of a study state different facts, the fact is unknown until somebody sets it again."""
    stated = [head.state for head in sorted(heads, key=lambda head: head.id) if isinstance(head.state, Facts)]
    if len(stated) == 1:
        return stated[0]
    combined = Facts(left_out=any(facts.left_out for facts in stated))
    for name in FACT_NAMES:
        sources = {getattr(facts, name): facts.source_of(name) for facts in stated if getattr(facts, name)}
        if len(sources) == 1:
            [(value, source)] = sources.items()
            combined = combined.with_fact(name, value, source)
        elif sources:
            unknown = getattr(combined, name)
            combined = combined.with_fact(name, unknown, "copies disagree")
    return combined


def _by_adjudication(adjudications: Sequence[Revision], heads: Sequence[Revision]) -> Ruling:
    to_settle = outcomes_to_settle(heads)
    standing = [head for head in adjudications if head.grading.settles == to_settle]
    if len({_outcome(head.grading) for head in standing}) == 1:
        return Ruling(standing[0].grading, _names(standing), "adjudicated")
    reason = "two adjudications differ" if standing else "a grading has changed since the adjudication"
    return _disputed(reason, final_gradings(heads) or adjudications)


def _among_graders(gradings: Sequence[Revision], settings: Settings, stretch: float) -> Ruling:
    finals = final_gradings(gradings)
    if len(finals) <= 1:
        furthest = max(finals or gradings, key=lambda head: (head.grading.status != "", head.depth, head.id))
        return Ruling(furthest.grading, (furthest.grader,), "single")
    if reason := _disagreement([head.grading for head in finals], settings):
        return _disputed(reason, finals)
    return Ruling(_mean([head.grading for head in finals], stretch), _names(finals), "mean")


def _disputed(reason: str, parties: Sequence[Revision]) -> Ruling:
    return Ruling(Grading(status="disputed", reason=reason), _names(parties))


def _disagreement(finals: Sequence[Grading], settings: Settings) -> str:
    graded = [grading for grading in finals if grading.status != "ungradable"]
    if 0 < len(graded) < len(finals):
        return "the graders differ on whether it is gradable"
    vcdrs = [grading.vcdr for grading in graded if grading.vcdr is not None]
    if vcdrs and settings.is_dispute(max(vcdrs) - min(vcdrs)):
        return f"the graders' vCDRs differ by {max(vcdrs) - min(vcdrs):.2f}"
    if {grading.tilted for grading in graded} >= {True, False}:
        return "the graders differ on tilt"
    discs = [grading.marks.disc.box for grading in graded if grading.marks]
    if any(not disc.contains(discs[0].centre) for disc in discs):
        return "the graders outlined different places"
    return ""


def _mean(finals: Sequence[Grading], stretch: float) -> Grading:
    mean = finals[0]
    if mean.status == "ungradable":
        return replace(mean, reason="; ".join(sorted({grading.reason for grading in finals})))
    if any(grading.marks != mean.marks for grading in finals):
        status: GradingStatus = "corrected" if any(each.status == "corrected" for each in finals) else "accepted"
        mean = mean.redrawn(average_marks([grading.marks for grading in finals if grading.marks]), stretch, status)
    return replace(
        mean,
        disc_missed=any(grading.disc_missed for grading in finals),
        in_grid=all(grading.in_grid for grading in finals),
        tilted=_agreed(grading.tilted for grading in finals),
        eye=None,  # these two are filled in from everybody's gradings, drafts included
        disc_size=None,
    )


def _with_remarks(grading: Grading, everyone: Sequence[Grading]) -> Grading:
    """Nobody's flag, finding or note is dropped."""
    return replace(
        grading,
        tilted=_agreed(each.tilted for each in everyone) if grading.tilted is None else grading.tilted,
        eye=grading.eye or _agreed(each.eye for each in everyone),
        disc_size=grading.disc_size or _agreed(each.disc_size for each in everyone),
        flagged=any(each.flagged for each in everyone),
        findings=tuple(sorted({finding for each in everyone for finding in each.findings})),
        note=" | ".join(dict.fromkeys(each.note for each in everyone if each.note)),
    )


def _outcome(grading: Grading) -> str:
    """A digest of what can be disputed, so that a new note does not reopen an adjudication.

    Adjudications store it: whatever is added here must leave it as it was for the gradings that they ruled on.
    """
    marks = "ungradable" if grading.status == "ungradable" else marks_for_digest(grading.marks)
    return hashlib.sha256(f"{marks} {grading.tilted}".encode()).hexdigest()[:16]


def _by_grader(head: Revision) -> tuple[str, str]:
    return head.grader, head.id


def _names(heads: Sequence[Revision]) -> tuple[str, ...]:
    return tuple(sorted({head.grader for head in heads}))


def _agreed(values: Iterable[Value | None]) -> Value | None:
    given = {value for value in values if value is not None}
    return given.pop() if len(given) == 1 else None
