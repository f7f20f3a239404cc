"""Decisions on the grading form: where findings lie, the fovea, and the study's own fields."""

from collections.abc import Sequence

from fundus_viewer.anatomy.lesions import Lesion, of_finding
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review.decisions import Decision, give_verdict, remark, toggle_finding, with_lesions
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.form import Answer, FormField, with_answer
from fundus_viewer.study.revisions import MAX_NOTE, FoveaVerdict, storable_text


def place_fovea(shown: ShownEye, fovea: FoveaVerdict | None) -> Decision:
    return give_verdict(shown, "fovea", fovea)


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
    return Decision(f"{verb} {finding.replace('_', ' ')}", with_lesions(shown, grading, finding, lesions))
