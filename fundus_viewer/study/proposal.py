"""What is proposed for an eye: the model's result, in the graders' style. Every view of it comes from here."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, says_tilted
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.perspective import Perspective
from fundus_viewer.study.revisions import UNTOUCHED, Grading
from fundus_viewer.style.camera_style import Styled
from fundus_viewer.style.style import Style


class Proposal(Struct, frozen=True, kw_only=True, gc=False):
    model: str
    plain: Summary
    evidence: Analysis | None  # with the leeways and the heatmap; only where `propose` was given the analysis
    styled: Styled | None = None

    @property
    def summary(self) -> Summary:
        """Its marks, and the measurements of just those marks."""
        return self.styled.summary if self.styled else self.plain

    @property
    def marks(self) -> Marks | None:
        return self.summary.marks

    @property
    def tilted(self) -> bool | None:
        return says_tilted(self.plain.tilt_probability)

    @property
    def style(self) -> str:
        return self.styled.style.label if self.styled else ""

    def without_style(self) -> "Proposal":
        return replace(self, styled=None)


def propose(
    entry: Entry, perspective: Perspective, analysis: Analysis | None = None, grading: Grading = UNTOUCHED
) -> Proposal | None:
    """`propose_plainly`, then `in_style` unless somebody has touched the marks."""
    proposal = propose_plainly(entry, perspective, analysis, grading)
    if proposal and not grading.status:
        [proposal] = in_style([proposal], perspective.style)
    return proposal


def propose_plainly(
    entry: Entry, perspective: Perspective, analysis: Analysis | None = None, grading: Grading = UNTOUCHED
) -> Proposal | None:
    """None until the eye is analysed, and for a viewer from whom the model is hidden.

    With a `grading`, it is the proposal for the disc which that grader means.
    """
    if perspective.viewer.hide_model:
        return None
    summary = entry.summary
    if pointed := grading.pointed_analysis:
        # Doubt, eye and fovea stay those of the photo, as the model met it by itself.
        summary = replace(
            Summary.of(pointed), doubt=summary.doubt, remarks=summary.remarks, eye=summary.eye, fovea=summary.fovea
        )
        return Proposal(model=entry.model or pointed.model, plain=summary, evidence=pointed)
    if not entry.model:
        return None
    if grading.disc_missed:
        summary = replace(summary, tilt_probability=None)  # the classifier judged some other place
    return Proposal(model=entry.model, plain=summary, evidence=analysis)


def in_style(proposals: Sequence[Proposal], style: Style) -> list[Proposal]:
    """In this style, whichever they had. Many at once take far less time each."""
    by_model = defaultdict(list)
    for proposal in proposals:
        by_model[proposal.model].append(proposal.plain)
    styled = {model: iter(style.applied_to(model, summaries)) for model, summaries in by_model.items()}
    return [replace(proposal, styled=next(styled[proposal.model])) for proposal in proposals]


def noting_proposal(grading: Grading, proposal: Proposal | None) -> Grading:
    """The grading with a record of what was proposed."""
    if proposal is None:
        return replace(grading, model="", proposal=None, style="")
    return replace(grading, model=proposal.model, proposal=proposal.marks, style=proposal.style)
