"""A labelled photo."""

from dataclasses import dataclass
from pathlib import Path

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo


@dataclass(frozen=True)
class Example:
    """One eye with whatever is known about it."""

    name: str
    path: Path
    dataset: str = ""
    patient: str = ""
    marks: Marks | None = None
    tilted: bool | None = None
    tilt_is_shape: bool = False  # its set's tilt labels only restate the outlines, so squeezing it makes new cases
    eye: Eye | None = None
    fovea: Point | None = None
    region: Box | None = None
    model_labelled: bool = False  # the marks are a model's own, for self-training
    fovea_model_labelled: bool = False
    cup_model_labelled: bool = False  # a person drew the disc alone
    corrected: bool = False  # a grader changed the proposal, rather than accepting it
    disc_missed: bool = False  # by the model
    contradicts: bool = False  # the tilt verdict is not the model's
    teaches_style: bool = False
    shown: Marks | None = None  # the proposal that the grader started from
    fingerprint: str = ""
    picture: str = ""  # identifies the eye in any study

    @property
    def has_disc(self) -> bool:
        return self.marks is not None

    @property
    def has_cup(self) -> bool:
        """Drawn, or called absent."""
        return self.marks is not None and self.marks.knows("cup")

    def read(self) -> Photo:
        try:
            return read_photo(self.path, ANALYSIS_SIDE, self.fingerprint)
        except PhotoError as error:
            raise FundusError(f"{self.path}: {error}.") from error
