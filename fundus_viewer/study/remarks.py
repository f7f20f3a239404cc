"""Putting everybody's verdicts, findings and notes together, and naming those on which they differ."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from fundus_viewer.study.revisions import FINDINGS, Grading, Revision

TILT, EYE = "the graders differ on tilt", "the graders differ on which eye it is"
_QUESTIONS = {"tilted": TILT, "eye": EYE, "disc_size": ""}  # by the verdict's field


def combined_remarks(
    grading: Grading, gradings: Sequence[Revision], adjudications: Sequence[Revision]
) -> tuple[Grading, list[str]]:
    """The grading with them all, and what an adjudicator has yet to rule on. Nobody's flag or note is dropped."""
    graded, adjudicated = [head.grading for head in gradings], [head.grading for head in adjudications]
    everyone, finals = graded + adjudicated, [each for each in graded if each.is_final]
    verdicts: dict[str, Any] = {}
    questions = []
    for name, question in _QUESTIONS.items():
        given = _verdicts(name, adjudicated) or _verdicts(name, finals) or _verdicts(name, graded)
        if len(given) > 1 and question and grading.status != "ungradable":
            questions.append(question)
        verdicts[name] = given.pop() if len(given) == 1 else None
    taken_for = {each.eye or each.eye_on_show for each in finals} - {None}
    if verdicts["eye"] and len(taken_for) > 1 and not _verdicts("eye", adjudicated) and grading.status != "ungradable":
        questions.append(EYE)

    ruled_out = {sighting for each in adjudicated for sighting in each.ruled_out}
    seen = {finding for finding, _ in sightings(gradings) - ruled_out}
    confirmed = {finding for each in adjudicated for finding in each.findings}
    contested = [
        f"“{FINDINGS.get(name, name).lower()}”" for name in sorted(seen - confirmed) if _differ_on(name, finals)
    ]
    if contested:
        questions.append(f"the graders differ on {', '.join(contested)}")
    combined = replace(
        grading,
        **verdicts,
        flagged=any(each.flagged for each in everyone),
        findings=tuple(sorted(seen | confirmed)),
        note=" | ".join(dict.fromkeys(each.note for each in everyone if each.note)),
    )
    return combined, questions


def sightings(heads: Sequence[Revision]) -> set[tuple[str, str]]:
    """Each grader's findings, with the grader."""
    gradings = (head for head in heads if head.line == "grading")
    return {(finding, head.grader.casefold()) for head in gradings for finding in head.grading.findings}


def _differ_on(finding: str, finals: Sequence[Grading]) -> bool:
    is_missed = any(each.is_examined and finding not in each.findings for each in finals)
    return is_missed and any(finding in each.findings for each in finals)


def _verdicts(name: str, gradings: Sequence[Grading]) -> set[object]:
    return {getattr(grading, name) for grading in gradings} - {None}
