"""All that a grader can decide about the eye on screen. Each gives the new grading, or None if it does not apply.

They change nothing themselves: `Session.decide` saves the result and makes it undoable.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Eye
from fundus_viewer.anatomy.combining import average_marks
from fundus_viewer.anatomy.lesions import Lesion, of_finding
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import DiscSize
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.form import as_answers
from fundus_viewer.study.proposal import noting_proposal, propose
from fundus_viewer.study.remarks import sightings
from fundus_viewer.study.revisions import (
    MAX_NOTE,
    VERDICTS,
    Grading,
    GradingStatus,
    Revision,
    same_grader,
    storable_text,
)
from fundus_viewer.study.ruling import outcomes_to_settle

RESTORED, CALLED_UNJUDGEABLE = "restored a revision", "said that the cup cannot be judged"
_VERDICT_ACTIONS = {
    "tilted": "gave a tilt verdict",
    "eye": "set the eye",
    "disc_size": "set the disc's size",
    "quality": "judged the photo's quality",
    "fovea": "placed the fovea",
}
UNGRADABLE_REASONS = (
    "blurred",
    "too dark or too bright",
    "disc not in view",
    "disc obscured",
    "not a fundus photo",
    "other",
)


class Decision(NamedTuple):
    action: str  # as the history shows it
    grading: Grading
    ends_forks: bool = False  # it replaces all of this person's copies of the grading, and not just the one on show


# On the marks.


def redraw(shown: ShownEye, marks: Marks, action: str) -> Decision | None:
    return None if marks == shown.marks else Decision(action, _with_marks(shown, marks))


def call_absent(shown: ShownEye, name: str) -> Decision | None:
    return redraw(shown, shown.marks.with_absent(name), f"marked no {name}") if shown.marks else None


def toggle_unjudgeable(shown: ShownEye) -> Decision | None:
    """Taking it back leaves the cup to be drawn."""
    if shown.marks is None:
        return None
    grading = _with_marks(shown, shown.marks.with_unknown("cup"))
    if shown.row.grading.cup_unjudgeable:
        return Decision("said that the cup can be judged", replace(grading, cup_unjudgeable=False))
    return Decision(CALLED_UNJUDGEABLE, replace(grading, cup_unjudgeable=True))


def take_pointed(shown: ShownEye, analysis: Analysis) -> Decision | None:
    if analysis.marks is None:
        return None
    proposal = propose(shown.entry, shown.perspective, grading=Grading(pointed_analysis=analysis))
    marks = (proposal and proposal.marks) or analysis.marks
    grading = _with_marks(shown, shown.marks.with_another_disc(marks) if shown.marks else marks)
    return Decision(
        "pointed out the disc", replace(grading, pointed_analysis=analysis, started_from="model", model=analysis.model)
    )


def reset(shown: ShownEye) -> Decision | None:
    """Back to the proposal, as if the marks had never been touched. Verdicts and remarks stay.

    Among other graders it is a draft instead: untouched, the eye would show their marks, or settle in their favour.
    """
    if not shown.grading.status:
        return None
    proposed = shown.first_proposal.marks if shown.first_proposal else None
    others_have_graded = bool(shown.others_heads)
    may_be_disputed = others_have_graded or shown.perspective.viewer.masked
    if (proposed and others_have_graded) or (may_be_disputed and shown.grading.in_force.is_final):
        grading = noting_proposal(_with_marks(shown, proposed), shown.first_proposal)
    else:
        blank = shown.grading.redrawn(None, shown.stretch, status="")
        grading = replace(noting_proposal(blank, None), started_from="", disc_missed=False)
    return Decision("reset to the proposal", replace(grading, pointed_analysis=None))


def accept(shown: ShownEye) -> Decision | None:
    """The grader has then looked for findings too. An adjudicator confirms those that are on show."""
    if not shown.can_be_accepted or shown.verdicts_due or shown.answers_due:
        return None
    grading = shown.grading
    if not grading.is_final:
        grading = _with_marks(shown, shown.marks)
        grading = replace(grading, status="accepted" if grading.marks == grading.proposal else "corrected")
    grading = replace(grading, findings=shown.findings, lesions_seen=shown.lesions_to_rule_on, findings_unknown=False)
    grading = replace(grading, in_grid=False, settles=_settles(shown))
    grading = replace(grading, eye_on_show=None if grading.eye else shown.final_row.eye)
    return Decision("accepted", grading, ends_forks=True)


def call_ungradable(shown: ShownEye, reason: str) -> Decision:
    return Decision(
        "marked ungradable", replace(_with_marks(shown, None, "ungradable"), reason=reason), ends_forks=True
    )


def restore(shown: ShownEye, revision: Revision, action: str = RESTORED) -> Decision:
    """Another's revision comes back as a draft that started from their work; it is not this grader's own yet."""
    grading = revision.grading
    if revision.line == shown.line and same_grader(revision.grader, shown.perspective.viewer.grader):
        return Decision(action, grading)
    status = "draft" if grading.marks else grading.status
    return Decision(
        action, replace(grading, status=status, started_from="grader", in_grid=False, settles=_settles(shown))
    )


def pick_rival(shown: ShownEye, number: int) -> Decision | None:
    if number >= len(shown.rivals):
        return None
    rival = shown.rivals[number]
    action, taken, _ = restore(shown, rival, f"took {rival.grader}'s grading")
    own = shown.grading  # the adjudicator's findings and note stay, as do verdicts and answers that the rival lacks
    verdicts = {name: getattr(taken, name) for name in VERDICTS if getattr(taken, name) is not None}
    typed = {field.name for field in shown.perspective.settings.form if field.kind == "text"}  # these are all kept
    answers = dict(own.answers) | {name: answer for name, answer in taken.answers if name not in typed}
    grading = replace(taken.with_remarks_of(own), **verdicts, answers=as_answers(answers))
    for finding in {lesion.finding for lesion in taken.lesions} & set(shown.findings):
        grading = with_lesions(shown, grading, finding, of_finding(taken.lesions, finding))
    return Decision(action, grading)


def average_rivals(shown: ShownEye) -> Decision | None:
    drawn = [rival.grading.marks for rival in shown.rivals if rival.grading.marks]
    return redraw(shown, average_marks(drawn), "averaged the gradings") if drawn else None


# Verdicts and remarks. They leave the marks, and whether those are final, as they are.


def remark(shown: ShownEye, action: str, **fields: Any) -> Decision:
    return Decision(action, replace(shown.grading, **fields))


def toggle_finding(shown: ShownEye, name: str) -> Decision:
    """An adjudicator who takes one off rules out what the graders saw."""
    findings = set(shown.grading.findings) - {name}
    ruled_out = {(finding, grader) for finding, grader in shown.grading.ruled_out if finding != name}
    if name not in shown.findings:
        verb = "marked"
        findings.add(name)
    elif shown.line == "adjudication":
        verb = "ruled out"
        ruled_out |= {(finding, grader) for finding, grader in sightings(shown.heads) if finding == name}
    else:
        verb = "unmarked"
    action = f"{verb} {name.replace('_', ' ')}"
    lesions = tuple(lesion for lesion in shown.grading.lesions if lesion.finding != name)
    return remark(shown, action, findings=tuple(sorted(findings)), lesions=lesions, ruled_out=tuple(sorted(ruled_out)))


def with_lesions(shown: ShownEye, grading: Grading, finding: str, lesions: Sequence[Lesion]) -> Grading:
    """The grading with these as that finding's places."""

    def exchanged(old: Sequence[Lesion], new: Sequence[Lesion]) -> tuple[Lesion, ...]:
        return *(each for each in old if each.finding != finding), *of_finding(new, finding)

    return replace(
        grading,
        findings=tuple(sorted({*grading.findings, finding})),
        lesions=exchanged(grading.lesions, lesions),
        lesions_seen=exchanged(grading.lesions_seen, shown.lesions_to_rule_on),
    )


def give_verdict(shown: ShownEye, name: str, verdict: object) -> Decision:
    """None takes it back."""
    return remark(shown, _VERDICT_ACTIONS[name], **{name: verdict})


def toggle_flag(shown: ShownEye) -> Decision:
    flagged = not shown.grading.flagged
    return remark(shown, "flagged" if flagged else "unflagged", flagged=flagged)


def write_note(shown: ShownEye, text: str) -> Decision:
    return remark(shown, "wrote a note", note=storable_text(text).strip()[:MAX_NOTE])


def cycle_tilt(shown: ShownEye) -> Decision:
    """First against the model, as that is why one presses the key; then with it; then no verdict."""
    verdicts = [None, False, True] if shown.row.model_says_tilted else [None, True, False]
    return give_verdict(shown, "tilted", _after(shown.grading.tilted, verdicts))


def cycle_eye(shown: ShownEye) -> Decision:
    """Likewise, first the eye that it is not taken for."""
    taken_for = shown.row.facts.eye or (shown.evidence.eye if shown.evidence else None)
    eyes: list[Eye | None] = [None, "OS", "OD"] if taken_for == "OD" else [None, "OD", "OS"]
    return give_verdict(shown, "eye", _after(shown.grading.eye, eyes))


def cycle_disc_size(shown: ShownEye) -> Decision:
    sizes: list[DiscSize | None] = [None, "small", "average", "large"]
    return give_verdict(shown, "disc_size", _after(shown.grading.disc_size, sizes))


def adopt_disc_size(shown: ShownEye) -> Decision:
    """The one that the distance to the fovea suggests."""
    return remark(
        shown, "adopted the estimate of the disc's size", disc_size=shown.row.size_to_adopt or shown.grading.disc_size
    )


def _after[Choice](current: Choice, cycle: list[Choice]) -> Choice:
    return cycle[(cycle.index(current) + 1) % len(cycle)]


def _with_marks(shown: ShownEye, marks: Marks | None, status: GradingStatus = "draft") -> Grading:
    grading = shown.grading
    if grading.marks is None:  # this is the first touch, so note what was on show
        _, started_from = shown.start
        grading = replace(grading, started_from="grader" if shown.rivals else started_from)
        grading = replace(_noting_start(shown, grading), cup_unjudgeable=shown.final_row.grading.cup_unjudgeable)
    analysis = shown.loaded.analysis  # also where the model is hidden, a missed disc is worth teaching it
    disc_missed = bool(analysis and marks and analysis.missed(marks))
    return replace(grading.redrawn(marks, shown.stretch, status), disc_missed=disc_missed, settles=_settles(shown))


def _noting_start(shown: ShownEye, grading: Grading) -> Grading:
    """Another's marks on show came from the proposal that they had, whatever the style has become since."""
    theirs, proposal = shown.final_row.grading, shown.first_proposal
    if theirs.marks and theirs.style:
        return replace(grading, model=theirs.model, proposal=theirs.proposal, style=theirs.style)
    return noting_proposal(grading, proposal.without_style() if proposal and theirs.marks else proposal)


def _settles(shown: ShownEye) -> tuple[str, ...]:
    return outcomes_to_settle(shown.heads) if shown.line == "adjudication" else ()
