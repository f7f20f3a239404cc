"""One eye as one grader has it on screen, and the grading that each decision would make of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fundus_viewer.anatomy.analysis import Analysis, Outlines
from fundus_viewer.anatomy.edits import average_outlines
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.photos.field import find_fields
from fundus_viewer.review.sheets import Sheet
from fundus_viewer.study.packing import pack_analysis, pack_outlines, unpack_analysis
from fundus_viewer.study.records import Entry, Grading, Line, Revision, Settings, own_heads, same_grader
from fundus_viewer.study.rows import Row, Viewer, make_row
from fundus_viewer.study.ruling import decisions, final_gradings

UNGRADABLE_REASONS = (
    "blurred",
    "too dark or too bright",
    "disc not in view",
    "disc obscured",
    "not a fundus photo",
    "other",
)


@dataclass(frozen=True)
class Workspace:
    sheet: Sheet
    heads: Sequence[Revision]  # those that the viewer may see
    line: Line
    viewer: Viewer
    settings: Settings
    scope: str

    @property
    def entry(self) -> Entry:
        return self.sheet.entry

    @cached_property
    def _own(self) -> list[Revision]:
        return own_heads(self.heads, self.line, self.viewer.grader)

    @property
    def forked(self) -> bool:
        return len(self._own) > 1

    @property
    def grading(self) -> Grading:
        return self._own[0].grading if self._own else Grading()

    @cached_property
    def final_row(self) -> Row:
        return self._row(self.heads)

    @cached_property
    def analysis(self) -> Analysis | None:
        """The proposal with its evidence, unless the study hides it."""
        if self.viewer.hide_model:
            return None
        return unpack_analysis(self.grading.pointed) if self.grading.pointed else self.sheet.analysis

    @cached_property
    def stretch(self) -> float:
        if self.sheet.analysis or not self.sheet.pyramid:
            return self.entry.stretch
        return find_fields(self.sheet.pyramid.levels[-1])[0].stretch

    @cached_property
    def rivals(self) -> list[Revision]:
        """The gradings that an adjudicator chooses between."""
        return final_gradings(self.heads) if self.line == "adjudication" else []

    @cached_property
    def _start(self) -> tuple[Outlines | None, str]:
        """What is on show until this grader touches the outlines, and whose it is."""
        if self.final_row.grading.status and self.final_row.shape:
            return self.final_row.grading.outlines, "grader"
        if self.analysis and self.analysis.outlines and not self.rivals:
            return self.analysis.outlines, "model"
        return None, ""

    @cached_property
    def outlines(self) -> Outlines | None:
        if self.grading.status:
            return None if self.grading.status == "ungradable" else self.grading.outlines
        return self._start[0]

    @cached_property
    def row(self) -> Row:
        """The numbers that go with the outlines on screen."""
        if not self.grading.status:
            return self.final_row
        return self._row(
            [self._own[0]._replace(line="grading"), *(head for head in self.heads if head.line == "facts")]
        )

    def row_while_dragging(self, outlines: Outlines) -> Row:
        return self.row._replace(status="draft", reason="", shape=measure(outlines, self.stretch))

    def redrawn(self, outlines: Outlines | None, status: str = "draft") -> Grading:
        grading, found = self.grading, self.sheet.analysis
        if grading.status in ("", "ungradable"):
            shown = None if self.viewer.hide_model else found
            basis = "grader" if self.rivals else self._start[1]
            grading = replace(
                grading,
                basis=basis,
                model=shown.model if shown else "",
                proposal=pack_outlines(shown.outlines if shown else None),
            )
        missed = bool(found and outlines and found.missed(outlines))
        return replace(grading.redrawn(outlines, self.stretch, status), pointed_out=missed, settles=self._settles)

    def pointed_at(self, analysis: Analysis) -> Grading:
        return replace(
            self.redrawn(analysis.outlines), pointed=pack_analysis(analysis), basis="model", model=analysis.model
        )

    def reset(self) -> Grading:
        """Back to the model's proposal, as if the outlines had never been touched. Verdicts and remarks stay."""
        untouched = replace(
            self.grading.redrawn(None, 1, ""), basis="", model="", proposal="", pointed="", pointed_out=False
        )
        others = any(head.line != "facts" and head not in self._own for head in self.heads)
        proposal = None if self.viewer.hide_model or not self.sheet.analysis else self.sheet.analysis.outlines
        # With another's outlines to fall back on, the proposal has to be put on screen as a draft.
        return replace(self.redrawn(proposal), pointed="") if others and proposal else untouched

    def accepted(self) -> Grading:
        if self.grading.is_final:
            return replace(self.grading, settles=self._settles)
        grading = self.redrawn(self.outlines)
        return replace(grading, status="accepted" if grading.drawn == grading.proposal else "corrected")

    def ungradable(self, reason: str) -> Grading:
        return replace(self.redrawn(None, "ungradable"), reason=reason)

    def restored(self, revision: Revision) -> Grading:
        """Another's revision comes back as a draft that started from their work; it is not this grader's own yet."""
        grading = replace(revision.grading, settles=self._settles)
        if same_grader(revision.grader, self.viewer.grader) and revision.line == self.line:
            return revision.grading
        return replace(grading, basis="grader", status="draft" if grading.drawn else grading.status, in_grid=False)

    def average_of_rivals(self) -> Outlines | None:
        outlines = [
            o for rival in self.rivals if rival.grading.status != "ungradable" and (o := rival.grading.outlines)
        ]
        return average_outlines(outlines) if outlines else None

    @property
    def _settles(self) -> tuple[str, ...]:
        return decisions(self.heads) if self.line == "adjudication" else ()

    def _row(self, heads: Sequence[Revision]) -> Row:
        return make_row(self.entry, heads, self.settings, self.scope, self.viewer.hide_model)
