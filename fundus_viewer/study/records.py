"""What a study stores: entries, people's revisions, and settings."""

import hashlib
import json
import unicodedata
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fundus_viewer.anatomy.analysis import Eye, Outlines
from fundus_viewer.anatomy.measures import DiscSize, Shape, measure
from fundus_viewer.errors import FundusError
from fundus_viewer.study.packing import pack_outlines, unpack_outlines

FINAL = ("accepted", "corrected", "ungradable")
FINDINGS = {
    "haemorrhage": "Disc haemorrhage",
    "notch": "Notch",
    "fibre_defect": "Nerve-fibre defect",
    "atrophy": "Peripapillary atrophy",
    "refer": "Refer",
}
MAX_NOTE = 1000

# Each grader has a line of gradings. All adjudicators share one line, and everybody shares the facts.
Line = Literal["grading", "adjudication", "facts"]


class Entry(NamedTuple):
    """One eye in one photo, with the summary of its analysis."""

    id: str
    path: str  # relative to the study's root
    part: int = 0
    size: int = -1
    mtime_ns: int = 0
    missing: bool = False
    fingerprint: str = ""
    width: int = 0
    height: int = 0
    file_patient: str = ""
    file_eye: Eye | None = None
    file_visit: str = ""
    mm_per_pixel: float | None = None
    error: str = ""  # why the file cannot be read
    tried: str = ""  # the last model that dealt with the file; empty after a passing read error
    model: str = ""
    reason: str = ""  # why the model gave no outlines
    stretch: float = 1.0
    tilt_probability: float | None = None
    pixel_eye: Eye | None = None
    doubt: float | None = None
    remarks: str = ""
    shape: str = ""


@dataclass(frozen=True)
class Grading:
    """All that one person has decided about one eye, as of one revision."""

    status: str = ""  # empty until the outlines are touched; then draft, or one of FINAL
    reason: str = ""
    drawn: str = ""  # the packed outlines
    shape: Shape | None = None
    basis: str = ""  # what was on show to start from: model, grader, or nothing
    model: str = ""
    proposal: str = ""  # that model's packed outlines
    pointed_out: bool = False  # the model had missed this disc
    pointed: str = ""  # the packed analysis of the place that the grader clicked
    in_grid: bool = False
    tilted: bool | None = None
    eye: Eye | None = None
    disc_size: DiscSize | None = None
    flagged: bool = False
    findings: tuple[str, ...] = ()
    note: str = ""
    settles: tuple[str, ...] = ()  # an adjudication's: the decisions that it ruled on

    @property
    def outlines(self) -> Outlines | None:
        return unpack_outlines(self.drawn)

    @property
    def is_final(self) -> bool:
        return self.status in FINAL

    @property
    def decision(self) -> str:
        """Identifies what can be disputed, so that a new note does not reopen an adjudication."""
        outcome = "ungradable" if self.status == "ungradable" else self.drawn
        return hashlib.sha256(f"{outcome} {self.tilted}".encode()).hexdigest()[:16]

    def redrawn(self, outlines: Outlines | None, stretch: float, status: str = "draft") -> "Grading":
        shape = measure(outlines, stretch) if outlines else None
        return replace(self, status=status, reason="", drawn=pack_outlines(outlines), shape=shape, in_grid=False)


@dataclass(frozen=True)
class Facts:
    """What holds for an eye whoever grades it. Each value's source is kept beside it."""

    patient: str = ""
    patient_source: str = ""
    eye: Eye | None = None
    eye_source: str = ""
    visit: str = ""
    visit_source: str = ""
    left_out: bool = False  # of retraining


class Picture(NamedTuple):
    """Which picture a revision is about, so that it finds its entry in any copy or backup of the study."""

    path: str
    part: int
    fingerprint: str
    width: int
    height: int


class Revision(NamedTuple):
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
        picture = Picture(entry.path, entry.part, entry.fingerprint, entry.width, entry.height)
        depth = max((parent.depth for parent in parents), default=0) + 1
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(
            uuid.uuid4().hex, entry.id, picture, line, tuple(p.id for p in parents), depth, grader, time, action, state
        )

    @property
    def grading(self) -> Grading:
        assert isinstance(self.state, Grading)
        return self.state

    def to_text(self) -> str:
        """Self-contained and checksummed, so that it can be picked out of a damaged file."""
        body = json.dumps(self._asdict() | {"state": vars(self.state)}, separators=(",", ":"))
        return f"revision:{zlib.crc32(body.encode()):08x}{body}"

    @classmethod
    def from_text(cls, text: str, entry: str | None = None) -> "Revision":
        if text[9:17] != f"{zlib.crc32(text[17:].encode()):08x}":
            raise ValueError("a revision does not match its checksum")
        stored = json.loads(text[17:])
        state = stored["state"]
        if stored["line"] == "facts":
            stored["state"] = Facts(**state)
        else:
            shape = state["shape"] and Shape(*state["shape"])
            state.update(shape=shape, findings=tuple(state["findings"]), settles=tuple(state["settles"]))
            stored["state"] = Grading(**state)
        stored.update(
            picture=Picture(*stored["picture"]), parents=tuple(stored["parents"]), entry=entry or stored["entry"]
        )
        return cls(**stored)


@dataclass(frozen=True)
class Settings:
    vcdr_flag: float = 0.65
    asymmetry_flag: float = 0.2
    dispute_vcdr: float = 0.2
    mm_per_pixel: float = 0.0  # 0: unknown
    masked: bool = False
    hide_model: bool = False
    model: str = ""  # empty: the shipped default
    frozen: bool = False

    def __post_init__(self) -> None:
        for name in ("vcdr_flag", "asymmetry_flag", "dispute_vcdr", "mm_per_pixel"):
            if not 0 <= getattr(self, name) <= 1:
                raise FundusError(f"The setting {name} must lie between 0 and 1.")


def grader_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= 80:
        raise FundusError("A grader's name must have 1 to 80 characters.")
    return name


def same_grader(a: str, b: str) -> bool:
    return a.casefold() == b.casefold()


def own_heads(heads: Sequence[Revision], line: Line, grader: str) -> list[Revision]:
    """The heads that this person's next revision on a line follows; the one to show comes first."""
    own = [head for head in heads if head.line == line and (line != "grading" or same_grader(head.grader, grader))]
    return sorted(own, key=lambda head: (head.depth, head.id), reverse=True)
