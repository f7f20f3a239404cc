"""What needs attention about the eye on screen, a sentence each."""

from collections.abc import Iterator, Sequence

from fundus_viewer.exchange import readout
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.revisions import OUT_OF_VIEW, Grading, in_words, same_grader
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined


def cautions(row: Row, final: Row, shown: ShownEye | None, warnings: Sequence[str]) -> Iterator[str]:
    """`row` goes with the marks on screen, and `final` is the report's."""
    if row.doubtful:
        yield f"Doubtful: {row.doubt_reason}."
    if caution := readout.style_caution(row):
        yield f"{caution}."
    if final.reason and (final.reviewed or not row.measurements):
        yield f"{final.status.capitalize()}: {final.reason}."
    if questions := [question for question in final.ruling.questions if question != final.reason]:
        yield f"Needs a ruling: {'; '.join(questions)}."
    if shown:
        yield from _on_graders(shown)
    if row.eye_warning:
        yield f"Check the eye: {row.eye_warning}."
    yield from (f"{warning.capitalize()}." for warning in warnings)
    if row.measurements and row.vcdr is None and not row.grading.cup_unjudgeable:
        yield "The cup is not outlined. Draw it, or right-click the photo to say that there is none."


def _on_graders(shown: ShownEye) -> Iterator[str]:
    if standing := shown.grading.standing:
        outcome = f"vCDR {readout.number(standing.vcdr)}" if standing.marks else standing.status
        yield f"Your earlier grading ({outcome}) counts until you accept this draft."
    final = shown.final_row
    if shown.grading.status and final.measurements and final.marks != shown.grading.in_force.marks:
        how = {"adjudicated": "the adjudication by", "mean": "the mean of"}.get(final.rule, "the grading by")
        yield f"The report has {how} {' and '.join(final.ruling.graders)}: vCDR {readout.vcdr_text(final)}."
    for grader in final.ruling.drafting:
        if not same_grader(grader, shown.perspective.viewer.grader):
            yield f"{grader} has a draft pending."
    for head in shown.others_heads:
        if findings := head.grading.findings:
            places = {name: readout.places_text(name, head.grading.lesions, shown.final_row) for name in findings}
            marked = (joined(" ", in_words(name), place) for name, place in places.items())
            yield f"{head.grader} marked: {'; '.join(marked)}."
        if shown.line == "adjudication" and (given := _verdicts_of(head.grading, shown)):
            yield f"{head.grader}: {given}."
        if head.grading.note:
            yield f"{head.grader} noted: {head.grading.note}"


def _verdicts_of(grading: Grading, shown: ShownEye) -> str:
    """Those that neither the photo nor the bar above it shows."""
    quality = f"{grading.quality} quality" if grading.quality else ""
    fovea = "the fovea is out of view" if grading.fovea == OUT_OF_VIEW else ""
    return joined("; ", quality, fovea, readout.answers_text(grading.answers, shown.perspective.settings.form))
