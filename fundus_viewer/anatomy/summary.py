"""An analysis as lists hold it."""

from msgspec import Struct, msgpack

from fundus_viewer.anatomy.analysis import Analysis, Eye, Quality, Tint
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import Measurements, measure
from fundus_viewer.anatomy.outline import Point


class Summary(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """An analysis without its evidence, and with its measurements. It is derived, and only ever cached."""

    reason: str = ""
    size: Point = (0, 0)  # of the part of the photo that shows this eye
    stretch: float = 1.0
    tint: Tint | None = None
    tilt_probability: float | None = None
    eye: Eye | None = None
    doubt: float | None = None
    remarks: tuple[str, ...] = ()
    fovea: Point | None = None
    quality: Quality | None = None
    quality_reason: str = ""
    measurements: Measurements | None = None
    packed_marks: bytes = b""  # a list of 100,000 eyes unpacks only the few that it shows

    @property
    def marks(self) -> Marks | None:
        return Marks.from_packed(msgpack.decode(self.packed_marks)) if self.packed_marks else None

    @classmethod
    def of(cls, analysis: Analysis) -> "Summary":
        return cls(
            reason=analysis.reason,
            size=analysis.region.size,
            stretch=analysis.stretch,
            tint=analysis.tint,
            tilt_probability=analysis.tilt_probability,
            eye=analysis.eye,
            doubt=analysis.doubt,
            remarks=analysis.remarks,
            fovea=analysis.fovea,
            quality=analysis.quality,
            quality_reason=analysis.quality_reason,
            measurements=measure(analysis.marks, analysis.stretch) if analysis.marks else None,
            packed_marks=msgpack.encode(analysis.marks.packed()) if analysis.marks else b"",
        )
