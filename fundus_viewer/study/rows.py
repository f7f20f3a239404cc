"""An eye as lists and reports show it: its entry, the model's proposal and people's decisions put together."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import DOUBTFUL, Eye, Quality
from fundus_viewer.anatomy.fovea import FoveaAxis, fovea_axis
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import LARGEST_DISC_MM, SMALLEST_DISC_MM, DiscSize, Measurements, disc_size
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.photos.photo import NO_METADATA
from fundus_viewer.photos.tables import parse_eye
from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.facts import NO_FACTS, combined_facts, with_metadata
from fundus_viewer.study.form import unanswered
from fundus_viewer.study.perspective import SEES_ALL, Perspective, Viewer
from fundus_viewer.study.proposal import Proposal, in_style, propose, propose_plainly
from fundus_viewer.study.remarks import FOVEA, QUALITY
from fundus_viewer.study.revisions import ACCEPTED_OR_CORRECTED, FINAL, OUT_OF_VIEW, Facts, Grading, Revision
from fundus_viewer.study.ruling import NO_RULING, Rule, Ruling, rule_on, with_means
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import Teaching
from fundus_viewer.style.lessons import is_unmoved

Status = Literal["pending", "automatic", "draft", "accepted", "corrected", "disputed", "ungradable", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)
_REVIEWED = frozenset([*FINAL, "disputed"])
_EYE_IN_NAME = re.compile(r"(?<![a-z])(od|os|left|right)(?![a-z])")


class Row(Struct, frozen=True, kw_only=True, gc=False):
    entry: Entry
    perspective: Perspective
    id: str  # the entry's key; an export may put other names in these two
    file: str  # relative to the open folder
    status: Status
    reason: str
    measurements: Measurements | None
    proposal: Proposal | None  # without its evidence; `load_proposal` has that
    grading: Grading
    grader: str
    rule: Rule
    ruling: Ruling  # what else there is to say of how the grading came about
    facts: Facts  # with the file's own metadata, where nobody has said otherwise
    eye: Eye | None
    eye_source: str
    study: str = ""  # the entry's home, or its pseudonym
    visit_id: str = ""  # only in an export with pseudonyms

    @property
    def settings(self) -> Settings:
        return self.perspective.settings

    @property
    def reviewed(self) -> bool:
        return self.status in _REVIEWED

    @property
    def awaits_review(self) -> bool:
        """Nobody can review a photo that is gone or cannot be read."""
        return not (self.reviewed or self.entry.missing or self.entry.error)

    @property
    def needs_ruling(self) -> str:
        return "; ".join(self.ruling.questions)

    @property
    def marks(self) -> Marks | None:
        """Those that the measurements come from."""
        if self.status == "automatic" and self.proposal:
            return self.proposal.marks
        return self.grading.marks

    @property
    def vcdr(self) -> float | None:
        return self.measurements.vcdr if self.measurements else None

    @property
    def vcdr_flagged(self) -> bool | None:
        vcdr = self.vcdr
        return None if vcdr is None else self.perspective.settings.flags_vcdr(vcdr)

    @property
    def model(self) -> str:
        return self.proposal.model if self.proposal else ""

    @property
    def models(self) -> list[str]:
        """Those behind the row. After a merge, its graders may have had another's proposal than the study has."""
        return sorted({self.model, *self.ruling.models} - {""})

    @property
    def model_vcdr(self) -> float | None:
        """Before any style, and before any grader."""
        plain = self.entry.summary.measurements
        return plain.vcdr if plain and self.proposal else None

    @property
    def style(self) -> str:
        """That of the proposal on show, or of the one that the grader had."""
        return self.proposal.style if self.proposal and self.proposal.styled else self.grading.style

    @property
    def vcdr_range(self) -> tuple[float, float] | None:
        styled = self.proposal.styled if self.proposal else None
        return styled.vcdr_range if styled and self.status == "automatic" else None

    @property
    def vcdr_without_style(self) -> float | None:
        """What it would be had the plain model's cup been on show. None where a person has drawn the cup."""
        if self.status == "automatic":
            return self.model_vcdr
        graded, shown = self.grading.marks, self.grading.proposal
        if not (graded and graded.vcdr and shown and shown.vcdr and self.model_vcdr):
            return None
        is_as_shown = graded.cup is not None and is_unmoved(graded.cup, shown.cup, graded.disc.diameter)
        return self.model_vcdr + graded.vcdr - shown.vcdr if is_as_shown else None

    @property
    def doubt(self) -> float | None:
        return self.proposal.summary.doubt if self.proposal and self.measurements else None

    @property
    def doubt_reason(self) -> str:
        return "; ".join(self.proposal.summary.remarks) if self.proposal and self.measurements else ""

    @property
    def doubtful(self) -> bool:
        return self.status == "automatic" and (self.doubt or 0) >= DOUBTFUL

    @property
    def tilt_probability(self) -> float | None:
        return self.proposal.plain.tilt_probability if self.proposal and self.measurements else None

    @property
    def model_says_tilted(self) -> bool | None:
        return self.proposal.tilted if self.proposal and self.measurements else None

    @property
    def tilted(self) -> bool | None:
        if self.measurements and self.grading.tilted is not None:
            return self.grading.tilted
        return None if self.ruling.tilt_is_open else self.model_says_tilted

    @property
    def mm_per_pixel(self) -> float | None:
        """None too where it would give the disc a size that no eye has."""
        return None if self.scale_warning else self._stated_scale

    @property
    def scale_warning(self) -> str:
        if not (self.measurements and self._stated_scale):
            return ""
        height = self.measurements.disc_height * self._stated_scale
        return (
            ""
            if SMALLEST_DISC_MM <= height <= LARGEST_DISC_MM
            else f"the scale is left out, since it makes the disc {height:.3g} mm high"
        )

    @property
    def _stated_scale(self) -> float | None:
        return self.entry.metadata.mm_per_pixel or self.perspective.settings.mm_per_pixel or None

    @property
    def disc_size(self) -> tuple[DiscSize, str]:
        """The disc's size class, and where it comes from."""
        if self.grading.disc_size:
            return self.grading.disc_size, "grader"
        if self.measurements and self.mm_per_pixel:
            return disc_size(self.measurements.disc_height * self.mm_per_pixel), "scale"
        return "average", "assumed"

    @property
    def fovea(self) -> Point | None:
        if self.measurements is None or self.grading.fovea == OUT_OF_VIEW or FOVEA in self.ruling.questions:
            return None
        return self.grading.fovea or (self.proposal.plain.fovea if self.proposal else None)

    @property
    def fovea_axis(self) -> FoveaAxis | None:
        if self.measurements is None or (fovea := self.fovea) is None:
            return None
        return fovea_axis(self.measurements, fovea, self.entry.summary.stretch, self.eye)

    @property
    def size_to_adopt(self) -> DiscSize | None:
        """The fovea's estimate, where DDLS would else assume a size."""
        _, source = self.disc_size
        axis = self.fovea_axis if source == "assumed" else None
        return axis.disc_size if axis else None

    @property
    def quality(self) -> tuple[Quality | None, str]:
        """With its cause, which only the model gives."""
        if self.grading.quality or self.proposal is None or QUALITY in self.ruling.questions:
            return self.grading.quality, ""
        return self.proposal.plain.quality, self.proposal.plain.quality_reason

    @property
    def lacks_answers(self) -> bool:
        """As an imported mask does, or an eye that was accepted before a field was required."""
        return self.status in ACCEPTED_OR_CORRECTED and bool(unanswered(self.settings.form, self.grading.answers))

    @property
    def source(self) -> tuple[str, str]:
        """Who or what measured it. A difference between two sources may be theirs, not the eye's."""
        return ("model", self.model) if self.status == "automatic" else ("grader", self.grader)

    @property
    def eye_in_pixels(self) -> Eye | None:
        return self.proposal.plain.eye if self.proposal else None

    @property
    def eye_warning(self) -> str:
        seen = self.eye_in_pixels
        if seen is None or self.eye_source == "grader":
            return ""
        if self.eye != seen:
            return f"{self.eye} by the {self.eye_source}, but the photo looks like {seen}"
        file_name = self.entry.path.rpartition("/")[2]
        words = _EYE_IN_NAME.findall(file_name.lower())
        named = parse_eye(words[0]) if len(words) == 1 else seen
        return "" if named == seen else f"the file name says {named}, but the photo looks like {seen}"


def make_row(entry: Entry, heads: Sequence[Revision], perspective: Perspective) -> Row:
    """From those of the heads that the viewer may see."""
    [row] = make_rows([entry], {entry.key: heads}, perspective)
    return row


def make_rows(entries: Sequence[Entry], heads: Mapping[str, Sequence[Revision]], perspective: Perspective) -> list[Row]:
    seen = [perspective.viewer.sees(heads.get(entry.key, ())) for entry in entries]
    rulings = [rule_on(of_entry, perspective.settings) if of_entry else NO_RULING for of_entry in seen]
    rulings = with_means(rulings, [entry.summary.stretch for entry in entries])
    rows = [_plain_row(*parts, perspective) for parts in zip(entries, seen, rulings, strict=True)]
    return restyled(rows, perspective) if perspective.style.lessons else rows


def restyled(rows: Sequence[Row], perspective: Perspective) -> list[Row]:
    """In a perspective that differs from theirs by its style alone. Only automatic rows change."""
    automatic = {number: row.proposal for number, row in enumerate(rows) if row.status == "automatic" and row.proposal}
    changed = list(rows)
    for number, proposal in zip(automatic, in_style(list(automatic.values()), perspective.style), strict=True):
        measurements = proposal.summary.measurements
        changed[number] = replace(rows[number], perspective=perspective, proposal=proposal, measurements=measurements)
    return changed


def _plain_row(entry: Entry, heads: Sequence[Revision], ruling: Ruling, perspective: Perspective) -> Row:
    facts = combined_facts(heads) if heads else NO_FACTS
    if entry.metadata != NO_METADATA:
        facts = with_metadata(facts, entry.metadata)
    grading = ruling.grading
    proposal = propose_plainly(entry, perspective, grading=grading)
    status, reason, measurements = _standing(entry, grading, proposal)
    eye, eye_source = _eye(grading, facts, proposal)
    return Row(
        entry=entry,
        perspective=perspective,
        id=entry.key,
        file=entry.home + entry.path.removeprefix(perspective.scope),
        status=status,
        reason=reason,
        measurements=measurements,
        proposal=proposal,
        grading=grading,
        grader="; ".join(ruling.graders),
        rule=ruling.rule if grading.status else "",
        ruling=ruling,
        facts=facts,
        eye=eye,
        eye_source=eye_source,
        study=entry.home.removesuffix("/"),
    )


def row_of_one_grading(entry: Entry, head: Revision, heads: Sequence[Revision], perspective: Perspective) -> Row:
    """The row as it would be if nobody else had graded the eye, and this person never before."""
    facts = [other for other in heads if other.line == "facts"]
    alone = replace(head, line="grading", state=replace(head.grading, standing=None))
    return make_row(entry, [alone, *facts], perspective)


def load_rows(study: Study, viewer: Viewer = SEES_ALL) -> list[Row]:
    """Every eye's row, in the order of the file names."""
    heads, perspective = study.heads(), study.perspective(viewer)
    if not viewer.masked:  # a masked grader's own style is for their window alone
        perspective = perspective.in_style(Teaching(study, perspective, heads).style())
    return make_rows(sorted(study.entries(), key=name_order), heads, perspective)


def load_proposal(study: Study, row: Row) -> Proposal | None:
    """With its evidence, and as it is before any grader points at another disc."""
    return propose(row.entry, row.perspective, study.analysis(row.entry.id))


def _standing(entry: Entry, grading: Grading, proposal: Proposal | None) -> tuple[Status, str, Measurements | None]:
    if grading.status != "":
        return grading.status, grading.reason, grading.measurements
    if entry.error:
        return "failed", entry.error, None
    if proposal is None:
        return "pending", "", None
    if proposal.plain.reason:
        return "failed", proposal.plain.reason, None
    return "automatic", "", proposal.plain.measurements


def _eye(grading: Grading, facts: Facts, proposal: Proposal | None) -> tuple[Eye | None, str]:
    if grading.eye:
        return grading.eye, "grader"
    if facts.eye:
        return facts.eye, facts.eye_source
    if proposal and proposal.plain.eye:
        return proposal.plain.eye, "pixels"
    return None, ""
