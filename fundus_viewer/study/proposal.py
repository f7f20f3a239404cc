"""What the model proposes for an eye. Window, report, masks, queue and agreement all ask `propose`."""

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, says_tilted
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.perspective import Perspective
from fundus_viewer.study.revisions import UNTOUCHED, Grading


class Proposal(Struct, frozen=True, kw_only=True, gc=False):
    model: str
    summary: Summary  # its marks, and the measurements of just those marks
    evidence: Analysis | None  # with the leeways and the heatmap; only where `propose` was given the analysis

    @property
    def marks(self) -> Marks | None:
        return self.summary.marks

    @property
    def tilted(self) -> bool | None:
        return says_tilted(self.summary.tilt_probability)


def propose(
    entry: Entry, perspective: Perspective, analysis: Analysis | None = None, grading: Grading = UNTOUCHED
) -> Proposal | None:
    """None until the eye is analysed, and for a viewer from whom the model is hidden.

    With a `grading`, it is the proposal for the disc which that grader means.
    """
    if perspective.viewer.hide_model:
        return None
    summary = entry.summary
    if pointed := grading.pointed_analysis:
        # Doubt and eye stay those of the photo, as the model met it by itself.
        summary = replace(Summary.of(pointed), doubt=summary.doubt, remarks=summary.remarks, eye=summary.eye)
        return Proposal(model=entry.model or pointed.model, summary=summary, evidence=pointed)
    if not entry.model:
        return None
    if grading.disc_missed:
        summary = replace(summary, tilt_probability=None)  # the classifier judged some other place
    return Proposal(model=entry.model, summary=summary, evidence=analysis)


def noting_proposal(grading: Grading, proposal: Proposal | None) -> Grading:
    """The grading with a record of what was proposed."""
    return replace(grading, model=proposal.model if proposal else "", proposal=proposal.marks if proposal else None)
