"""What people decide. Studies store these records under the names used here, less the fields at their default."""

import unicodedata
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Final, Literal

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Eye, Quality
from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import DiscSize, Measurements, measure
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.errors import FundusError
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.form import Answers, as_answers

# Each grader has a line of gradings. All adjudicators share one line, and everybody shares the facts.
Line = Literal["grading", "adjudication", "facts"]
# Empty until the marks are touched. Only the final rule gives "disputed"; no revision has it.
GradingStatus = Literal["", "draft", "accepted", "corrected", "ungradable", "disputed"]
StartedFrom = Literal["", "model", "grader"]
FoveaVerdict = Point | Literal["out of view"]
OUT_OF_VIEW: Final = "out of view"

ACCEPTED_OR_CORRECTED = ("accepted", "corrected")
FINAL = (*ACCEPTED_OR_CORRECTED, "ungradable")
FINDINGS = {
    "haemorrhage": "Disc haemorrhage",
    "notch": "Notch",
    "fibre_defect": "Nerve-fibre defect",
    "atrophy": "Peripapillary atrophy",
    "refer": "Refer",
}
MAX_NOTE = 1000
VERDICTS = ("tilted", "eye", "disc_size", "quality", "fovea")
# These hold at once, final or not.
REMARKS = (*VERDICTS, "flagged", "findings", "lesions", "lesions_seen", "ruled_out", "answers", "note")


def in_words(name: str) -> str:
    return FINDINGS.get(name, name).lower()


class Grading(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="grading"):
    """All that one person has decided about one eye, as of one revision."""

    status: GradingStatus = ""
    reason: str = ""
    marks: Marks | None = None
    stretch: float = 1.0  # the photo's, as it was known when the marks were drawn
    measurements: Measurements | None = None  # derived from those two, and never stored in a revision
    cup_unjudgeable: bool = False  # why those marks have no cup
    first_drawn: str = ""  # those marks as adjudications know them, once their photo has been turned or resized
    started_from: StartedFrom = ""  # whose marks were on show
    model: str = ""
    style: str = ""
    proposal: Marks | None = None  # as shown: that model's, in that style
    disc_missed: bool = False  # the model had not found this disc
    pointed_analysis: Analysis | None = None  # of the place that the grader clicked
    in_grid: bool = False
    findings_unknown: bool = False  # as for an imported mask: nobody has looked for them
    standing: "Grading | None" = None  # a draft's: the final grading that counts until this one is accepted
    tilted: bool | None = None
    eye: Eye | None = None
    eye_on_show: Eye | None = None  # when it was accepted without a verdict on the eye
    disc_size: DiscSize | None = None
    quality: Quality | None = None
    fovea: FoveaVerdict | None = None
    flagged: bool = False
    findings: tuple[str, ...] = ()
    lesions: tuple[Lesion, ...] = ()  # where those findings are, as far as they have been placed
    lesions_seen: tuple[Lesion, ...] = ()  # an adjudication's: the graders', as they were when it ruled
    ruled_out: tuple[tuple[str, str], ...] = ()  # an adjudication's: each finding, with the grader who saw it
    answers: Answers = ()  # to the study's own fields
    note: str = ""
    settles: tuple[str, ...] = ()  # an adjudication's: the outcomes that it ruled on

    @property
    def is_final(self) -> bool:
        return self.status in FINAL

    @property
    def is_examined(self) -> bool:
        """Whether a finding that is not marked is absent."""
        return self.status in ACCEPTED_OR_CORRECTED and not (self.in_grid or self.findings_unknown)

    @property
    def has_remarks(self) -> bool:
        return _remarks_of(self) != _NO_REMARKS

    @property
    def in_force(self) -> "Grading":
        return self.standing.with_remarks_of(self) if self.standing else self

    @property
    def vcdr(self) -> float | None:
        return self.measurements.vcdr if self.measurements else None

    def redrawn(self, marks: Marks | None, stretch: float, status: GradingStatus = "draft") -> "Grading":
        """An ungradable eye, and one that is reset, have no marks."""
        drawn = replace(self, status=status, reason="", marks=marks, stretch=stretch if marks else 1.0, in_grid=False)
        cup_unjudgeable = self.cup_unjudgeable and marks is not None and not marks.knows("cup")
        return replace(drawn, first_drawn="", cup_unjudgeable=cup_unjudgeable).measured()

    def following(self, earlier: Iterable["Grading"]) -> "Grading":
        """A draft never displaces a final grading."""
        finals = [each.in_force for each in earlier if each.in_force.is_final] if self.status == "draft" else []
        return replace(self, standing=finals[0].with_remarks_of(UNTOUCHED) if finals else None)

    def with_remarks_of(self, other: "Grading") -> "Grading":
        return replace(self, **{name: getattr(other, name) for name in REMARKS})

    def measured(self) -> "Grading":
        measurements = measure(self.marks, self.stretch) if self.marks else None
        return replace(self, measurements=measurements, standing=self.standing and self.standing.measured())

    def unmeasured(self) -> "Grading":
        return replace(self, measurements=None, standing=self.standing and self.standing.unmeasured())


UNTOUCHED = Grading()
_remarks_of = attrgetter(*REMARKS)
_NO_REMARKS = _remarks_of(UNTOUCHED)
FACT_NAMES = ("patient", "eye", "visit")


class Facts(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="facts"):
    """What holds for an eye whoever grades it. Each value's source is kept beside it."""

    patient: str = ""
    patient_source: str = ""
    eye: Eye | None = None
    eye_source: str = ""
    visit: str = ""
    visit_source: str = ""
    left_out: bool = False  # of retraining
    pattern: str = ""  # by which those from the file name were read, and how its dates were
    day_first: bool | None = None

    def source_of(self, name: str) -> str:
        return getattr(self, f"{name}_source")

    def with_fact(self, name: str, value: str | None, source: str) -> "Facts":
        return replace(self, **{name: value, f"{name}_source": source})


class Picture(Struct, frozen=True, kw_only=True):
    """Which picture a revision is about, so that it finds its entry in any copy or backup of the study."""

    path: str
    part: int
    fingerprint: str
    width: int
    height: int


class Revision(Struct, frozen=True, kw_only=True):
    """A person's whole state for one eye. One that no other has followed is a head."""

    id: str
    entry: str
    picture: Picture
    line: Line
    parents: tuple[str, ...]  # more than one where two copies or windows had gone separate ways
    depth: int  # orders a line without trusting clocks
    grader: str
    time: str
    action: str
    state: Grading | Facts

    @classmethod
    def after(
        cls, parents: Sequence["Revision"], entry: Entry, line: Line, grader: str, action: str, state: Grading | Facts
    ) -> "Revision":
        return cls(
            id=uuid.uuid4().hex,
            entry=entry.id,
            picture=Picture(
                path=entry.path, part=entry.part, fingerprint=entry.fingerprint, width=entry.width, height=entry.height
            ),
            line=line,
            parents=tuple(parent.id for parent in parents),
            depth=max((parent.depth for parent in parents), default=0) + 1,
            grader=grader,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            action=action,
            state=state,
        )

    @property
    def grading(self) -> Grading:
        assert isinstance(self.state, Grading)
        return self.state

    @property
    def decides(self) -> bool:
        """Whether somebody's marks stand for the eye, if only as a draft."""
        return isinstance(self.state, Grading) and self.state.status != ""

    def is_on_line_of(self, line: Line, grader: str) -> bool:
        """Whether this person's next revision on that line continues from here."""
        return self.line == line and (line != "grading" or same_grader(self.grader, grader))


def own_heads(heads: Sequence[Revision], line: Line, grader: str) -> list[Revision]:
    """The one to show comes first. There are more where two of their copies or windows have gone separate ways."""
    own = [head for head in heads if head.is_on_line_of(line, grader)]
    return sorted(own, key=lambda head: (head.decides, head.depth, head.id), reverse=True)


def own_grading(heads: Sequence[Revision], line: Line, grader: str) -> Grading:
    own = own_heads(heads, line, grader)
    return own[0].grading if own else UNTOUCHED


def in_force(heads: Sequence[Revision], line: Line) -> list[Revision]:
    """A line's heads, by grader. A draft gives way to the final grading behind it."""
    on_line = sorted((head for head in heads if head.line == line), key=lambda head: (head.grader, head.id))
    return [replace(head, state=head.grading.in_force) if head.grading.standing else head for head in on_line]


def joined_remarks(grading: Grading, forks: Sequence[Grading]) -> Grading:
    """For a revision that ends a fork: what the person's other copies hold is not dropped."""
    everyone = [grading, *forks]
    given = {name: [value for each in everyone if (value := getattr(each, name)) is not None] for name in VERDICTS}
    return replace(
        grading,
        **{name: values[0] for name, values in given.items() if values},
        flagged=any(each.flagged for each in everyone),
        findings=tuple(sorted({finding for each in everyone for finding in each.findings})),
        lesions=tuple(dict.fromkeys(lesion for each in everyone for lesion in each.lesions)),
        answers=as_answers({name: answer for each in reversed(everyone) for name, answer in each.answers}),
        ruled_out=tuple(sorted({sighting for each in everyone for sighting in each.ruled_out})),
        note=" | ".join(dict.fromkeys(each.note for each in everyone if each.note))[:MAX_NOTE],
    )


def with_revisions(heads: Sequence[Revision], revisions: Iterable[Revision]) -> list[Revision]:
    """An entry's heads once these revisions, which may be among them already, are added."""
    known = {revision.id: revision for revision in [*heads, *revisions]}
    followed = {parent for revision in known.values() for parent in revision.parents}
    return [revision for revision in known.values() if revision.id not in followed]


def storable_text(typed: str) -> str:
    """Half of a character, as cutting an emoji leaves it, cannot be written as UTF-8."""
    return typed.encode(errors="replace").decode()


def tidied_name(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFC", storable_text(typed)).split())


def grader_name(typed: str) -> str:
    name = tidied_name(typed)
    if not 0 < len(name) <= 80:
        raise FundusError("A grader's name must have 1 to 80 characters.")
    return name


def same_grader(a: str, b: str) -> bool:
    return a.casefold() == b.casefold()
