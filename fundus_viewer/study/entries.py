"""An entry: one eye in one photo file."""

from collections.abc import Iterable

from msgspec import Struct, msgpack
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Eye
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import Measurements, measure
from fundus_viewer.photos.photo import NO_METADATA, Metadata, Photo
from fundus_viewer.photos.scanning import natural_key


class Summary(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """An analysis without its evidence, and with its measurements. It is derived, and only ever cached."""

    reason: str = ""
    stretch: float = 1.0
    tilt_probability: float | None = None
    eye: Eye | None = None
    doubt: float | None = None
    remarks: tuple[str, ...] = ()
    measurements: Measurements | None = None
    packed_marks: bytes = b""  # a list of 100,000 eyes unpacks only the few that it shows

    @property
    def marks(self) -> Marks | None:
        return Marks.from_packed(msgpack.decode(self.packed_marks)) if self.packed_marks else None

    @classmethod
    def of(cls, analysis: Analysis) -> "Summary":
        return cls(
            reason=analysis.reason,
            stretch=analysis.stretch,
            tilt_probability=analysis.tilt_probability,
            eye=analysis.eye,
            doubt=analysis.doubt,
            remarks=analysis.remarks,
            measurements=measure(analysis.marks, analysis.stretch) if analysis.marks else None,
            packed_marks=msgpack.encode(analysis.marks.packed()) if analysis.marks else b"",
        )


NO_SUMMARY = Summary()
_SECOND_EYE = "-2"  # after the id of the photo's first eye
UNCHECKED = -1  # no file has this size, so the next scan looks at the file's content


class Entry(Struct, frozen=True, kw_only=True, gc=False):  # the collector need not walk 100,000 of them
    id: str
    path: str  # relative to the study's root
    part: int = 0  # 1 for the second eye in a photo of both
    size: int = UNCHECKED
    mtime_ns: int = 0
    missing: bool = False
    fingerprint: str = ""
    width: int = 0
    height: int = 0
    metadata: Metadata = NO_METADATA
    error: str = ""  # why the file cannot be read
    tried: str = ""  # the last model that dealt with the file; empty after a passing read error
    model: str = ""  # the model whose analysis the study holds
    summary: Summary = NO_SUMMARY

    @property
    def is_second_eye(self) -> bool:
        return self.part > 0

    @property
    def first_eye_id(self) -> str:
        return self.id.removesuffix(_SECOND_EYE) if self.is_second_eye else self.id

    def as_second_eye(self) -> "Entry":
        return replace(self, id=self.id + _SECOND_EYE, part=1)

    def identified(self, photo: Photo, eyes: int = 1) -> "Entry":
        """With what the file turned out to hold."""
        return replace(
            self,
            fingerprint=photo.fingerprint,
            width=photo.width,
            height=photo.height,
            metadata=photo.metadata.for_each_of(eyes),
            error="",
        )


def name_order(entry: Entry) -> tuple[str, str, bool, int]:
    """By name, as people count. A picture that is gone comes before the one that took its file."""
    return natural_key(entry.path), entry.path, not entry.missing, entry.part


def photos_of_both_eyes(entries: Iterable[Entry]) -> set[str]:
    return {entry.path for entry in entries if entry.is_second_eye}
