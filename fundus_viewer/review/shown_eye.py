"""One eye as one grader has it on screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.photos.field import find_fields
from fundus_viewer.review.loading import LoadedEye
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.form import Answers, FormField, as_answers, asked, unanswered
from fundus_viewer.study.perspective import Perspective
from fundus_viewer.study.proposal import Proposal, propose
from fundus_viewer.study.remarks import QUESTIONS, placed_by_graders
from fundus_viewer.study.revisions import Grading, Line, Revision, StartedFrom, own_grading, own_heads
from fundus_viewer.study.rows import Row, make_row, row_of_one_grading
from fundus_viewer.study.ruling import final_gradings, rule_on


@dataclass(frozen=True)
class ShownEye:
    entry: Entry
    loaded: LoadedEye
    heads: Sequence[Revision]  # those that the viewer may see
    line: Line
    perspective: Perspective

    @cached_property
    def own_heads(self) -> list[Revision]:
        """More than one where two of the grader's copies or windows have gone separate ways."""
        return own_heads(self.heads, self.line, self.perspective.viewer.grader)

    @cached_property
    def grading(self) -> Grading:
        """This grader's own."""
        return own_grading(self.heads, self.line, self.perspective.viewer.grader)

    @cached_property
    def rivals(self) -> list[Revision]:
        """The gradings that an adjudicator chooses between."""
        return final_gradings(self.heads) if self.line == "adjudication" else []

    @cached_property
    def proposal(self) -> Proposal | None:
        return propose(self.entry, self.perspective, self.loaded.analysis, self.grading)

    @property
    def evidence(self) -> Analysis | None:
        return self.proposal.evidence if self.proposal else None

    @cached_property
    def first_proposal(self) -> Proposal | None:
        """As it was before this grader pointed at any other disc."""
        return propose(self.entry, self.perspective, self.loaded.analysis)

    @property
    def proposed_marks(self) -> Marks | None:
        """As this grader had them, or has them now."""
        if self.grading.style and not self.grading.pointed_analysis:
            return self.grading.proposal
        return self.proposal.marks if self.proposal else None

    @cached_property
    def start(self) -> tuple[Marks | None, StartedFrom]:
        """What is on show until this grader touches the marks, and whose it is."""
        if self.final_row.grading.marks:
            return self.final_row.grading.marks, "grader"
        if self.proposal and self.proposal.marks and not self.rivals:
            return self.proposal.marks, "model"
        return None, ""

    @cached_property
    def marks(self) -> Marks | None:
        starting_marks, _ = self.start
        return self.grading.marks if self.grading.status else starting_marks

    @property
    def can_be_accepted(self) -> bool:
        return self.marks is not None or self.grading.is_final

    @property
    def findings(self) -> tuple[str, ...]:
        return self.on_the_form.findings

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        return self.on_the_form.lesions

    @property
    def lesions_to_rule_on(self) -> tuple[Lesion, ...]:
        return placed_by_graders(self.heads) if self.line == "adjudication" else ()

    @property
    def answers(self) -> Answers:
        """A text is the viewer's own, like the note, since all texts are kept."""
        typed = {field.name for field in self.perspective.settings.form if field.kind == "text"}
        others = {name: answer for name, answer in self.on_the_form.answers if name not in typed}
        return as_answers(others | dict(self.grading.answers))

    @property
    def fovea(self) -> Point | None:
        """One that this grader has placed shows even before there is a disc."""
        return self.grading.fovea if isinstance(self.grading.fovea, tuple) else self.row.fovea

    @property
    def on_the_form(self) -> Grading:
        """Whose findings and answers show: a grader's own, and for an adjudicator all that stand."""
        return self.final_row.grading if self.line == "adjudication" else self.grading

    @property
    def others_heads(self) -> list[Revision]:
        return [head for head in self.heads if head.line != "facts" and head not in self.own_heads]

    @property
    def verdicts_due(self) -> list[str]:
        """The questions that an adjudicator must answer before accepting, since no model may."""
        if self.line != "adjudication" or self.grading.status == "ungradable":
            return []
        given = {question: getattr(self.grading, name) for name, question in QUESTIONS.items()}
        given |= {
            field.question: field.answer_in(self.grading.answers) for field in asked(self.perspective.settings.form)
        }
        among_graders = rule_on([head for head in self.heads if head.line == "grading"], self.perspective.settings)
        return [question for question in given if question in among_graders.questions and given[question] is None]

    @property
    def answers_due(self) -> list[FormField]:
        if self.grading.status == "ungradable":
            return []
        return unanswered(self.perspective.settings.form, self.on_the_form.answers)

    @property
    def is_finished(self) -> bool:
        """Nothing more is asked of this grader."""
        return self.grading.is_final or self.row.status == "ungradable"

    @cached_property
    def stretch(self) -> float:
        if self.loaded.analysis or not self.loaded.pyramid:
            return self.entry.summary.stretch
        return find_fields(self.loaded.pyramid.smallest)[0].stretch

    @cached_property
    def final_row(self) -> Row:
        return make_row(self.entry, self.heads, self.perspective)

    @cached_property
    def row(self) -> Row:
        """The numbers that go with the marks on screen."""
        if not self.grading.status:
            return self.final_row
        head = replace(self.own_heads[0], state=self.grading.with_remarks_of(self.on_the_form))
        return row_of_one_grading(self.entry, head, self.heads, self.perspective)

    def has_on_photo(self, point: Point) -> bool:
        return self.loaded.pyramid is not None and self.loaded.pyramid.photo.box.contains(point)

    def row_while_dragging(self, marks: Marks) -> Row:
        return replace(self.row, status="draft", reason="", measurements=measure(marks, self.stretch))
