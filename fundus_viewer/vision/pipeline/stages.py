"""What is known about one eye after each step. A step takes a batch of one stage, and gives the next or a refusal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Heatmap
from fundus_viewer.anatomy.outline import Box, Outline, Pixels, Point
from fundus_viewer.photos.field import Field
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.model_file import Score
from fundus_viewer.vision.tracing import Trace


class Reason(StrEnum):
    NOT_FUNDUS = "not a fundus photo"
    NOT_COLOUR = "a grey or red-free picture; this model measures colour fundus photos only"
    SWAPPED = "its red and blue are swapped, as when a program saves BGR as RGB; export it again"
    SEVERAL = "the file holds several photos, which may be of different patients; export each as a file of its own"
    NO_DISC = "no optic disc in view"
    NO_VESSELS = "no vessels show on the bright spot, so it is no disc, or is too blurred or veiled to measure"
    DISC_CUT = "the disc is cut by the edge of the field"
    TOO_SMALL = "the disc is too few pixels across to measure"


@dataclass(frozen=True, eq=False)
class Frame:
    """The part of a photo that shows one eye."""

    photo: Photo
    region: Box
    field: Field


class Turn(NamedTuple):
    """The networks' votes, as logits, that the photo is not upright."""

    upside_down: float = 0.0
    sideways: float = 0.0

    @property
    def is_sideways(self) -> bool:
        return self.sideways > 0

    @property
    def is_upside_down(self) -> bool:
        """A lean that way is not enough, since nearly all photos are upright."""
        return self.upside_down > 1 and not self.is_sideways

    def with_votes(self, scores: Mapping[Score, float]) -> "Turn":
        return Turn(self.upside_down + scores.get("upside_down", 0), self.sideways + scores.get("sideways", 0))


UPRIGHT = Turn()


@dataclass(frozen=True, eq=False, kw_only=True)
class Found:
    frame: Frame
    aim: Box  # where the disc is thought to be
    disc: Trace | None  # the finder's rough outline; it may see none where a grader has pointed
    presence: float = 1.0  # its belief in the disc, or in the fundus if that is less
    right_eye: float = 0.0  # a logit
    turn: Turn = UPRIGHT
    fovea: Point | None = None
    pointed_out: bool = False
    has_twin: bool = False  # a second disc lies beside it in the same frame


@dataclass(frozen=True, eq=False, kw_only=True)
class Outlined:
    found: Found
    traces: Mapping[str, Trace]  # by mark
    vagueness: Mapping[str, float]  # by mark
    crop: Pixels  # what the outliner saw
    seen: Box  # and where that lies

    @property
    def frame(self) -> Frame:
        return self.found.frame

    @property
    def disc(self) -> Outline:
        return self.traces["disc"].outline

    @property
    def cut(self) -> float:
        """How far the disc reaches past the field's edge, in diameters; negative while it is clear of it."""
        return -float(self.frame.field.clearance(self.disc.points).min()) / self.disc.diameter


@dataclass(frozen=True, eq=False, kw_only=True)
class Classified:
    outlined: Outlined
    right_eye: float  # the sum of the networks' votes
    turn: Turn
    blur: float | None = None
    tilt_probability: float | None = None
    heatmap: Heatmap | None = None


@dataclass(frozen=True, eq=False)
class Refused:
    frame: Frame
    reason: Reason
    right_eye: float = 0.0
    turn: Turn = UPRIGHT
    fovea: Point | None = None  # for when a grader outlines the disc

    @classmethod
    def after(cls, found: Found, reason: Reason) -> "Refused":
        return cls(found.frame, reason, found.right_eye, found.turn, found.fovea)


def advance[Before, After](
    eyes: Sequence[Before | Refused], step: Callable[[list[Before]], Sequence[After | Refused]]
) -> list[After | Refused]:
    """Take the eyes that are not refused through a step, in one batch. Each keeps its place."""
    results = iter(step([eye for eye in eyes if not isinstance(eye, Refused)]))
    return [eye if isinstance(eye, Refused) else next(results) for eye in eyes]
