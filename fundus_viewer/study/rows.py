"""An eye as lists and reports show it: its entry, its analysis and people's decisions put together."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import DOUBTFUL, Eye, Outlines, called_tilted
from fundus_viewer.anatomy.measures import DiscSize, Shape, disc_size
from fundus_viewer.photos.scanning import natural_key
from fundus_viewer.photos.tables import parse_eye
from fundus_viewer.study.packing import unpack_analysis
from fundus_viewer.study.records import FINAL, Entry, Facts, Grading, Revision, Settings, same_grader
from fundus_viewer.study.ruling import Ruling, combined_facts, rule
from fundus_viewer.study.store import Study

STATUSES = ("pending", "automatic", "draft", "accepted", "corrected", "disputed", "ungradable", "failed")
_NO_RULING, _NO_FACTS = Ruling(), Facts()
_EYE_IN_NAME = re.compile(r"(?<![a-z])(od|os|left|right)(?![a-z])")


class Viewer(NamedTuple):
    """A grader, and what the study keeps from them."""

    grader: str
    masked: bool = False
    hide_model: bool = False

    def sees(self, revisions: Sequence[Revision]) -> Sequence[Revision]:
        if not self.masked:
            return revisions
        return [
            r for r in revisions if r.line == "facts" or (r.line == "grading" and same_grader(r.grader, self.grader))
        ]


class Row(NamedTuple):
    entry: Entry
    id: str
    file: str  # relative to the open folder
    status: str
    reason: str
    shape: Shape | None
    grading: Grading
    grader: str
    rule: str
    facts: Facts  # with the file's own metadata, where nobody has said otherwise
    eye: Eye | None
    eye_source: str
    tilt_probability: float | None
    doubt: float | None
    model: str
    mm_per_pixel: float | None

    @property
    def vcdr(self) -> float | None:
        return self.shape.vcdr if self.shape else None

    @property
    def reviewed(self) -> bool:
        return self.status in FINAL or self.status == "disputed"

    @property
    def doubtful(self) -> bool:
        return self.status == "automatic" and (self.doubt or 0) >= DOUBTFUL

    @property
    def tilted(self) -> bool | None:
        if self.shape is None:
            return None
        if self.grading.tilted is not None:
            return self.grading.tilted
        return called_tilted(self.tilt_probability)

    @property
    def disc_size(self) -> tuple[DiscSize, str]:
        """The disc's size class, and where it comes from."""
        if self.grading.disc_size:
            return self.grading.disc_size, "grader"
        if self.shape and self.mm_per_pixel:
            return disc_size(self.shape.disc_height * self.mm_per_pixel), "scale"
        return "average", "assumed"

    @property
    def source(self) -> tuple[str, str]:
        """Who or what measured it. A difference between two sources may be theirs, not the eye's."""
        return ("model", self.model) if self.status == "automatic" else ("grader", self.grader)

    @property
    def eye_warning(self) -> str:
        seen = self.entry.pixel_eye if self.model else None
        if seen is None or self.eye_source == "grader":
            return ""
        if self.eye != seen:
            return f"{self.eye} by the {self.eye_source}, but the photo looks like {seen}"
        words = _EYE_IN_NAME.findall(self.entry.path.rpartition("/")[2].lower())
        named = parse_eye(words[0]) if len(words) == 1 else seen
        return "" if named == seen else f"the file name says {named}, but the photo looks like {seen}"

    def vcdr_flagged(self, settings: Settings) -> bool | None:
        return None if (vcdr := self.vcdr) is None else round(vcdr, 3) >= settings.vcdr_flag


def make_row(
    entry: Entry, heads: Sequence[Revision], settings: Settings, scope: str = "", hide_model: bool = False
) -> Row:
    grading, graders, by_rule = rule(heads, settings.dispute_vcdr, entry.stretch) if heads else _NO_RULING
    facts = combined_facts(heads) if heads else _NO_FACTS
    if entry.file_patient or entry.file_eye or entry.file_visit:
        facts = _with_metadata(facts, entry)
    shows_model = bool(entry.model) and not hide_model
    if grading.status:
        status, reason = grading.status, grading.reason
        shape = None if status == "ungradable" else grading.shape
    elif entry.error or (shows_model and entry.reason):
        status, reason, shape = "failed", entry.error or entry.reason, None
    elif shows_model:
        status, reason, shape = "automatic", "", Shape(*json.loads(entry.shape))
    else:
        status, reason, shape = "pending", "", None
    if grading.eye or facts.eye:
        eye, eye_source = (grading.eye, "grader") if grading.eye else (facts.eye, facts.eye_source)
    else:
        eye, eye_source = (entry.pixel_eye, "pixels") if shows_model and entry.pixel_eye else (None, "")
    # Where the grader had to point the disc out, the classifier had judged some other place.
    probability = None if grading.pointed_out else entry.tilt_probability
    if grading.pointed:
        probability = unpack_analysis(grading.pointed).tilt_probability
    return Row(
        entry,
        entry.id,
        entry.path[len(scope) :],
        status,
        reason,
        shape,
        grading,
        "; ".join(graders),
        by_rule if grading.status else "",
        facts,
        eye,
        eye_source,
        probability if shows_model and shape else None,
        entry.doubt if shows_model and shape else None,
        entry.model if shows_model else "",
        entry.mm_per_pixel or settings.mm_per_pixel or None,
    )


def _with_metadata(facts: Facts, entry: Entry) -> Facts:
    known = {"patient": entry.file_patient, "eye": entry.file_eye, "visit": entry.file_visit}
    values = vars(facts).copy()
    for name, value in known.items():
        if value and not values[name]:
            values[name], values[f"{name}_source"] = value, "DICOM"
    return Facts(**values)


def name_order(entry: Entry) -> str:
    return f"{natural_key(entry.path)}\0{entry.path}\0{0 if entry.missing else 1}{entry.part}"


def load_rows(study: Study, viewer: Viewer | None = None) -> list[Row]:
    """Every eye's row, in the order of the file names: the final one, or as a viewer may see it."""
    heads, settings, viewer = study.heads(), study.settings(), viewer or Viewer("")
    return [
        make_row(entry, viewer.sees(heads.get(entry.id, ())), settings, study.scope, viewer.hide_model)
        for entry in sorted(study.entries(), key=name_order)
    ]


def outlines_of(study: Study, row: Row) -> Outlines | None:
    """The outlines that the row's measurements come from."""
    if row.shape is None:
        return None
    if row.grading.status:
        return row.grading.outlines
    analysis = study.analysis(row.entry.id)
    return analysis.outlines if analysis else None
