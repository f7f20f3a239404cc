"""Decisions on the grading form: where findings lie, the fovea, verdicts by name, and the study's own fields."""

from collections.abc import Sequence

from msgspec.structs import replace

from fundus_viewer.anatomy.lesions import Lesion, of_finding
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review.decisions import Decision, remark, toggle_finding
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.form import Answer, FormField, with_answer
from fundus_viewer.study.revisions import MAX_NOTE, FoveaVerdict, storable_text

_VERDICT_ACTIONS = {
    "tilted": "gave a tilt verdict",
    "eye": "set the eye",
    "disc_size": "set the disc's size",
    "quality": "judged the photo's quality",
}


def give_verdict(shown: ShownEye, name: str, verdict: object) -> Decision:
    """None takes it back."""
    return remark(shown, _VERDICT_ACTIONS[name], **{name: verdict})


def place_fovea(shown: ShownEye, fovea: FoveaVerdict | None) -> Decision:
    return remark(shown, "placed the fovea" if isinstance(fovea, tuple) else "changed the fovea", fovea=fovea)


def answer(shown: ShownEye, field: FormField, given: Answer | None) -> Decision:
    if isinstance(given, str):
        given = storable_text(given).strip()[:MAX_NOTE]
    return remark(shown, f"answered “{field.label}”", answers=with_answer(shown.grading.answers, field.name, given))


def place(shown: ShownEye, lesion: Lesion) -> Decision:
    """An adjudicator's own patch takes the place of the graders', of which the report would else give the mean."""
    kept = [each for each in of_finding(shown.lesions, lesion.finding) if not each.drawn_by]
    return _with_lesions(shown, "placed", lesion.finding, [*kept, lesion])


def move(shown: ShownEye, spot: Lesion, to: Point) -> Decision:
    moved = Lesion(spot.finding, (to,))
    lesions = [moved if each == spot else each for each in of_finding(shown.lesions, spot.finding)]
    return _with_lesions(shown, "moved", spot.finding, lesions)


def remove(shown: ShownEye, lesion: Lesion) -> Decision | None:
    """The finding goes with its last place."""
    if lesion not in shown.lesions:
        return None
    others = [each for each in of_finding(shown.lesions, lesion.finding) if each != lesion]
    return _with_lesions(shown, "removed", lesion.finding, others) if others else toggle_finding(shown, lesion.finding)


def _with_lesions(shown: ShownEye, verb: str, finding: str, lesions: Sequence[Lesion]) -> Decision:
    grading = shown.grading if finding in shown.findings else toggle_finding(shown, finding).grading
    of_others = [each for each in grading.lesions if each.finding != finding]
    findings = tuple(sorted({*grading.findings, finding}))
    action = f"{verb} {finding.replace('_', ' ')}"
    return Decision(action, replace(grading, findings=findings, lesions=(*of_others, *lesions)))
