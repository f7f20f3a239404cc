"""What the model proposes for an eye. Window, report, masks, queue and agreement all ask `propose`."""

from msgspec import Struct

from fundus_viewer.anatomy.analysis import Analysis, Eye, says_tilted
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import Measurements
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.perspective import Perspective
from fundus_viewer.study.revisions import UNTOUCHED, Grading


class Proposal(Struct, frozen=True, kw_only=True, gc=False):
    model: str
    reason: str  # why there is nothing to propose
    measurements: Measurements | None
    eye: Eye | None
    tilt_probability: float | None
    doubt: float | None
    remarks: tuple[str, ...]
    # A list of 100,000 eyes does without these two. They are here when `propose` was given the analysis.
    marks: Marks | None
    evidence: Analysis | None  # where the leeways and the heatmap are

    @property
    def tilted(self) -> bool | None:
        return says_tilted(self.tilt_probability)


def propose(
    entry: Entry, perspective: Perspective, analysis: Analysis | None = None, grading: Grading = UNTOUCHED
) -> Proposal | None:
    """None until the eye is analysed, and for a viewer from whom the model is hidden.

    With a `grading`, it is the proposal for the disc which that grader means.
    """
    if not entry.model or perspective.viewer.hide_model:
        return None
    summary = entry.summary
    tilt_probability = summary.tilt_probability
    if grading.pointed_analysis:
        analysis = grading.pointed_analysis
        tilt_probability = analysis.tilt_probability
    elif grading.disc_missed:
        tilt_probability = None  # the classifier judged some other place
    return Proposal(
        model=entry.model,
        reason=summary.reason,
        measurements=summary.measurements,
        eye=summary.eye,
        tilt_probability=tilt_probability,
        doubt=summary.doubt,
        remarks=summary.remarks,
        marks=analysis.marks if analysis else None,
        evidence=analysis,
    )
