"""All that a photo view shows of one eye."""

from collections.abc import Sequence
from dataclasses import dataclass

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.review.pyramid import Pyramid
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.revisions import Grading
from fundus_viewer.wording import capitalised


@dataclass(frozen=True, kw_only=True)
class Scene:
    key: str = ""  # the entry's; the view keeps its zoom while this stays the same
    pyramid: Pyramid | None = None
    marks: Marks | None = None
    proposed: Marks | None = None
    plain: Marks | None = None  # the model's, before any style
    fovea: Point | None = None
    lesions: Sequence[Lesion] = ()
    stretch: float = 1.0
    evidence: Analysis | None = None
    rivals: Sequence[Grading] = ()
    focus: Marks | None = None  # where to zoom, even if no marks are shown
    caption: str = ""
    is_finished: bool = False


def scene_of(shown: ShownEye) -> Scene:
    rivals = [rival.grading for rival in shown.rivals]
    places = [
        shown.marks,
        *(rival.marks for rival in rivals),
        shown.entry.summary.marks,
    ]  # the last also where the proposal is hidden
    return Scene(
        key=shown.entry.key,
        pyramid=shown.loaded.pyramid,
        marks=shown.marks,
        proposed=shown.proposed_marks,
        plain=shown.proposal.plain.marks if shown.proposal else None,
        fovea=shown.fovea,
        lesions=shown.lesions,
        stretch=shown.stretch,
        evidence=shown.evidence,
        rivals=rivals,
        focus=next((marks for marks in places if marks), None),
        caption=_caption(shown),
        is_finished=shown.is_finished,
    )


def _caption(shown: ShownEye) -> str:
    if shown.loaded.problem or shown.marks:
        return shown.loaded.problem
    if shown.rivals:
        return "Pick a grader's outlines, average them, or draw anew. Accept settles it."
    if shown.row.status == "ungradable":
        return f"Ungradable: {shown.row.reason}. Right-click and Reset takes that back."
    if shown.perspective.viewer.hide_model:
        return "Click around the disc's edge to outline it."
    if shown.row.status == "pending":
        return "Not analysed yet"
    reason = (shown.proposal and shown.proposal.summary.reason) or "no outlines"
    return f"{capitalised(reason)}. Click the disc to have it outlined, or use Draw or Ungradable."
