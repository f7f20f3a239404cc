"""An entry: one eye in one photo file."""

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Eye
from fundus_viewer.anatomy.measures import Measurements, measure
from fundus_viewer.photos.photo import NO_METADATA, Metadata, Photo
from fundus_viewer.photos.scanning import natural_key


class Summary(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """As much of an analysis as lists and reports need. It is derived, and only ever cached."""

    reason: str = ""
    stretch: float = 1.0
    tilt_probability: float | None = None
    eye: Eye | None = None
    doubt: float | None = None
    remarks: tuple[str, ...] = ()
    measurements: Measurements | None = None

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
        )


NO_SUMMARY = Summary()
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
        """The id of the photo's first entry, which a second eye's id starts with."""
        return self.id.partition("-")[0]

    def for_part(self, part: int) -> "Entry":
        """An entry for another eye in the same photo."""
        return replace(self, id=f"{self.id}-{part + 1}", part=part)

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
