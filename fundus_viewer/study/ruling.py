"""The one rule that decides an eye's final grading. Neither time nor order of saving plays a part."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from fundus_viewer.anatomy.edits import average_outlines
from fundus_viewer.study.records import Facts, Grading, Revision

Value = TypeVar("Value")


class Ruling(NamedTuple):
    grading: Grading = Grading()
    graders: tuple[str, ...] = ()
    rule: str = ""  # single, mean or adjudicated


def final_gradings(heads: Sequence[Revision]) -> list[Revision]:
    finals = [head for head in heads if head.line == "grading" and head.grading.is_final]
    return sorted(finals, key=lambda head: (head.grader, head.id))


def decisions(heads: Sequence[Revision]) -> tuple[str, ...]:
    """What an adjudication has to have seen in order to stand."""
    return tuple(sorted(head.grading.decision for head in final_gradings(heads)))


def rule(heads: Sequence[Revision], dispute_vcdr: float, stretch: float = 1.0) -> Ruling:
    """An adjudication that saw today's final gradings; else those, if they agree; else the furthest draft."""
    gradings = sorted((head for head in heads if head.line == "grading"), key=lambda head: (head.grader, head.id))
    rulings = sorted(
        (head for head in heads if head.line == "adjudication" and head.grading.is_final), key=lambda h: h.id
    )
    if len(gradings) == 1 and not rulings:
        return Ruling(gradings[0].grading, (gradings[0].grader,), "single")
    if not gradings and not rulings:
        return Ruling()
    finals = final_gradings(heads)
    everyone = [head.grading for head in gradings + rulings]
    if rulings:
        standing = [head for head in rulings if head.grading.settles == decisions(heads)]
        if len({head.grading.decision for head in standing}) == 1:
            return Ruling(_with_remarks(standing[0].grading, everyone), _names(standing), "adjudicated")
        dispute = "two adjudications differ" if standing else "a grading has changed since the adjudication"
    else:
        dispute = disagreement([head.grading for head in finals], dispute_vcdr)
    if dispute:
        return Ruling(_with_remarks(Grading("disputed", dispute), everyone), _names(finals or rulings))
    if len(finals) > 1:
        return Ruling(
            _with_remarks(_mean([head.grading for head in finals], stretch), everyone), _names(finals), "mean"
        )
    only = max(finals or gradings, key=lambda head: (head.grading.status != "", head.depth, head.id))
    return Ruling(_with_remarks(only.grading, everyone), (only.grader,), "single")


def disagreement(finals: Sequence[Grading], dispute_vcdr: float) -> str:
    if len({grading.status == "ungradable" for grading in finals}) > 1:
        return "the graders differ on whether it is gradable"
    graded = [grading for grading in finals if grading.status != "ungradable"]
    vcdrs = [grading.shape.vcdr for grading in graded if grading.shape and grading.shape.vcdr is not None]
    if vcdrs and round(max(vcdrs) - min(vcdrs), 3) > dispute_vcdr:
        return f"the graders' vCDRs differ by {max(vcdrs) - min(vcdrs):.2f}"
    if {grading.tilted for grading in graded} >= {True, False}:
        return "the graders differ on tilt"
    discs = [outlines.disc for grading in graded if len(graded) > 1 and (outlines := grading.outlines)]
    if any(not disc.box.contains(discs[0].box.centre) for disc in discs):
        return "the graders outlined different places"
    return ""


def combined_facts(heads: Sequence[Revision]) -> Facts:
    """Where two copies of a study state different facts, the fact is unknown until somebody sets it again."""
    stated = [head.state for head in sorted(heads, key=lambda head: head.id) if isinstance(head.state, Facts)]
    if len(stated) == 1:
        return stated[0]
    facts = Facts(left_out=any(facts.left_out for facts in stated))
    for name in ("patient", "eye", "visit"):
        values = {getattr(each, name): getattr(each, f"{name}_source") for each in stated if getattr(each, name)}
        if len(values) == 1:
            value, source = values.popitem()
            facts = replace(facts, **{name: value, f"{name}_source": source})
        elif values:
            facts = replace(facts, **{f"{name}_source": "copies disagree"})  # type: ignore[arg-type]
    return facts


def _names(heads: Sequence[Revision]) -> tuple[str, ...]:
    return tuple(sorted({head.grader for head in heads}))


def _agreed(values: Iterable[Value | None]) -> Value | None:
    given = {value for value in values if value is not None}
    return given.pop() if len(given) == 1 else None


def _mean(finals: Sequence[Grading], stretch: float) -> Grading:
    first = finals[0]
    if first.status == "ungradable":
        return replace(first, reason="; ".join(sorted({grading.reason for grading in finals})))
    if any(grading.drawn != first.drawn for grading in finals):
        status = "corrected" if any(grading.status == "corrected" for grading in finals) else "accepted"
        first = first.redrawn(average_outlines([o for grading in finals if (o := grading.outlines)]), stretch, status)
    return replace(
        first,
        pointed_out=any(grading.pointed_out for grading in finals),
        in_grid=all(grading.in_grid for grading in finals),
        tilted=_agreed(grading.tilted for grading in finals),
        eye=None,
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
