"""Step 2: whether a frame shows a fundus with a disc, and roughly where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.vision.pipeline.landmarks import find_fovea
from fundus_viewer.vision.pipeline.looking import Look, look, look_at, look_closer, neighbourhood
from fundus_viewer.vision.pipeline.stages import UPRIGHT, Found, Frame, Reason, Refused, Turn
from fundus_viewer.vision.runner import Runner
from fundus_viewer.vision.tracing import Trace, sigmoid

# Peak probabilities of a disc.
WORTH_A_LOOK = 0.1
POSSIBLE = 0.3
LIKELY = 0.5
CONFIRMED = 0.8
CLEAR = 0.97
SURE = 0.99

MIN_DISC_PIXELS = 20
SURE_EYE_LOGIT = 8


@dataclass(frozen=True, eq=False)
class _FirstLook:
    frame: Frame
    is_blank: bool
    fundus: float  # a probability
    right_eye: float
    turn: Turn
    fovea: Point | None
    discs: list[Trace]  # the three strongest
    is_readable: bool  # in colour, or the model reads grey pictures too
    saw_whole_field: bool  # only such a finder has learned other framings, which a closer look needs

    @classmethod
    def of(cls, frame: Frame, seen: Look, finder: Runner, reads_grey: bool) -> "_FirstLook":
        middle = seen.picture[32:-32:4, 32:-32:4]
        return cls(
            frame=frame,
            is_blank=min(frame.region.size) < MIN_DISC_PIXELS or int(np.ptp(middle)) < 4,
            fundus=float(sigmoid(seen.prediction.scores.get("fundus", np.inf))),
            right_eye=seen.prediction.scores.get("right_eye", 0),
            turn=UPRIGHT.with_votes(seen.prediction.scores),
            fovea=find_fovea(frame, seen),
            is_readable=frame.field.in_colour or reads_grey,
            discs=seen.traces("disc", most=3),
            saw_whole_field=finder.spec.view == "field",
        )

    @property
    def peak(self) -> float:
        return self.discs[0].peak if self.discs else 0

    @property
    def looks_like_fundus(self) -> bool:
        return self.fundus >= 0.5

    @property
    def hesitates(self) -> bool:
        """A closer look tells a faint disc from a lesion."""
        return self.saw_whole_field and WORTH_A_LOOK <= self.peak < SURE

    @property
    def may_be_glare(self) -> bool:
        """Glare can make the whole field look like no fundus, while the disc is plain to see."""
        return not self.looks_like_fundus and self.peak >= LIKELY

    @property
    def needs_closer_look(self) -> bool:
        return not self.is_blank and (self.may_be_glare or (self.looks_like_fundus and self.hesitates))


def find_discs(finder: Runner, frames: Sequence[Frame], reads_grey: bool) -> list[Found | Refused]:
    looks = look(finder, [(frame, None) for frame in frames])
    firsts = [_FirstLook.of(frame, seen, finder, reads_grey) for frame, seen in zip(frames, looks, strict=True)]
    unsure = [first for first in firsts if first.needs_closer_look]
    seen_closer = look_closer(finder, [(first.frame, first.discs[0].outline) for first in unsure])
    closer = dict(zip(unsure, seen_closer, strict=True))
    return [_verdict(first, closer.get(first)) for first in firsts]


def find_disc_at(finder: Runner, frame: Frame, point: Point) -> Found:
    """The finder, shown only the neighbourhood, still gives the best first guess at the size."""
    [seen] = look_at(finder, [(frame, neighbourhood(frame, point))])
    for disc in seen.traces("disc", most=3):
        if disc.peak > LIKELY and disc.outline.depth_at(point) > 0:
            return Found(frame=frame, aim=disc.outline.box, disc=disc, pointed_out=True)
    field = frame.field
    usual_height = max(field.box.height, field.box.width / field.stretch) / 6
    aim = Box.around(point, usual_height * field.stretch, usual_height)
    return Found(frame=frame, aim=aim, disc=None, pointed_out=True)


def reaches(disc: Trace | None, probability: float) -> bool:
    return disc is not None and disc.peak >= probability


def _verdict(first: _FirstLook, closer: Trace | None) -> Found | Refused:
    frame = first.frame
    if first.is_blank or not (first.looks_like_fundus or reaches(closer, CLEAR)):
        return Refused(frame, Reason.NOT_FUNDUS)
    if frame.photo.is_first_of_several or frame.field.is_on_a_sheet or _are_a_sheet(first.discs):
        return Refused(frame, Reason.SEVERAL)
    if frame.field.is_bluer_than_red:
        return Refused(frame, Reason.SWAPPED)
    if not first.is_readable:
        return Refused(frame, Reason.NOT_COLOUR)
    if first.hesitates:
        disc = closer if reaches(closer, CONFIRMED) else None
    else:
        disc = first.discs[0] if first.peak >= POSSIBLE else None
    if disc is None:
        return Refused(frame, Reason.NO_DISC, first.right_eye, first.turn, first.fovea)
    return Found(
        frame=frame,
        aim=disc.outline.box,
        disc=disc,
        presence=min(first.peak, first.fundus),
        right_eye=first.right_eye * _trust_in_eye(first.right_eye, disc.outline.centre, frame.field.box),
        turn=first.turn,
        fovea=first.fovea,
        has_twin=_are_twins(first.discs[:2], frame.field.box),
    )


def _trust_in_eye(logit: float, disc: Point, field: Box) -> float:
    """How much the finder's vote counts. With the disc in the middle, a hesitant one rests on the lighting alone."""
    off_centre = abs(disc[0] - field.centre[0]) / field.width
    by_side = float(np.interp(off_centre, (0.1, 0.25), (0.15, 1)))
    return max(by_side, min(abs(logit) / SURE_EYE_LOGIT, 1))


def _are_a_sheet(discs: list[Trace]) -> bool:
    """Three clear discs of one size, in pictures with no gap between them."""
    diameters = [disc.outline.diameter for disc in discs if disc.peak >= CLEAR]
    return len(diameters) > 2 and max(diameters) < 1.4 * min(diameters)


def _are_twins(discs: list[Trace], field: Box) -> bool:
    """Two sure discs of one size, level with each other, one in each half of a wide field."""
    if len(discs) < 2 or discs[1].peak < CONFIRMED or field.width < 1.25 * field.height:
        return False
    left, right = sorted((disc.outline for disc in discs), key=lambda outline: outline.centre)
    in_both_halves = left.centre[0] < field.centre[0] < right.centre[0]
    of_one_size = 0.7 < discs[0].outline.diameter / discs[1].outline.diameter < 1.4
    level = abs(left.centre[1] - right.centre[1]) < 0.25 * field.height
    return in_both_halves and of_one_size and level
