"""What a model makes of one eye, with its evidence. Studies store these records under the names used here."""

from typing import Literal

import numpy as np
from msgspec import Struct

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Floats, Pixels, Point

Eye = Literal["OD", "OS"]
EYES: tuple[Eye, Eye] = ("OD", "OS")
Tint = tuple[float, float]  # the logarithms of green over red and of blue over red
Quality = Literal["good", "usable", "poor"]
DOUBTFUL = 0.5


def other_eye(eye: Eye) -> Eye:
    return "OS" if eye == "OD" else "OD"


def says_tilted(probability: float | None) -> bool | None:
    """The model's verdict. It goes by the probability as reports round it, so that the two never disagree."""
    return None if probability is None else round(probability, 4) >= 0.5


class Heatmap(Struct, frozen=True, kw_only=True):
    """Grad-CAM++ of the tilt classifier: a coarse grid from 0 to 255 that covers `box`."""

    box: Box
    rows: int
    cells: bytes
    is_for_tilt: bool = False  # up to release 0.3.0 it spoke for the verdict, whichever that was

    @classmethod
    def of(cls, values: Pixels, box: Box) -> "Heatmap":
        return cls(box=box, rows=len(values), cells=values.tobytes(), is_for_tilt=True)

    @property
    def values(self) -> Pixels:
        return np.frombuffer(self.cells, np.uint8).reshape(self.rows, -1)


class Leeway(Struct, frozen=True, kw_only=True):
    """How far an outline's edge could lie from where it is drawn, as a share of the disc's diameter."""

    half_floats: bytes

    @classmethod
    def of(cls, per_ray: Floats) -> "Leeway":
        return cls(half_floats=per_ray.astype("<f2").tobytes())

    @property
    def per_ray(self) -> Floats:
        return np.frombuffer(self.half_floats, "<f2").astype(float)


class Analysis(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The plain model's result for one eye. Without marks, `reason` says why."""

    model: str
    region: Box  # the part of the photo that shows this eye
    marks: Marks | None = None
    reason: str = ""
    stretch: float = 1.0  # the field's width over its height; 1 for a photo that is not stretched
    tint: Tint | None = None  # around the disc; it helps to tell cameras apart
    tilt_probability: float | None = None
    eye: Eye | None = None
    doubt: float | None = None
    remarks: tuple[str, ...] = ()  # what raised the doubt
    leeways: dict[str, Leeway] = {}  # by mark
    heatmap: Heatmap | None = None
    fovea: Point | None = None
    quality: Quality | None = None
    quality_reason: str = ""
    stereo_shift: Point | None = None  # from this disc to the one in the other half of a stereo pair

    @property
    def tilted(self) -> bool | None:
        return says_tilted(self.tilt_probability)

    def missed(self, marks: Marks) -> bool:
        """Whether these marks are of a disc that the model did not find."""
        return self.marks is None or not marks.disc.box.contains(self.marks.disc.box.centre)
