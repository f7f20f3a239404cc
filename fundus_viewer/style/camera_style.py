"""How the graders draw on one camera's photos."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack
from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.anatomy.measures import measure_all
from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.corrections import Learned, learn
from fundus_viewer.style.eyes import PlainEyes, Traits
from fundus_viewer.style.large_cups import allowed_amounts
from fundus_viewer.style.lessons import Lesson, short_digest
from fundus_viewer.style.likeness import Likeness
from fundus_viewer.style.redrawing import Redrawn, redrawn, with_cups_inside
from fundus_viewer.style.scatter import Scatter
from fundus_viewer.wording import counted

LEARNED_REMARK = "eyes like this one have needed correcting"


class Styled(Struct, frozen=True, gc=False):
    summary: Summary
    style: "CameraStyle"
    vcdr_range: tuple[float, float] | None
    is_held: bool  # at the flag, although the style alone would take it under


class _Fitted(NamedTuple):
    likeness: Likeness
    learned: Learned
    scatter: Scatter | None


class CameraStyle:
    def __init__(self, lessons: Sequence[Lesson], vcdr_flag: float) -> None:
        self.lessons, self._vcdr_flag = lessons, vcdr_flag

    @cached_property
    def label(self) -> str:
        """The same for the same lessons, in any study."""
        return f"{short_digest(msgpack.encode([self.lessons, self._vcdr_flag]))} ({counted(len(self.lessons), 'eye')})"

    def applied_to(self, eyes: PlainEyes) -> list[Styled]:
        likeness, learned, scatter = self._fitted
        traits = eyes.traits()
        corrections = learned.for_eyes(traits, likeness.of(traits))
        in_full = redrawn(eyes, corrections, np.ones_like(eyes.vcdrs))
        allowed = allowed_amounts(Redrawn(eyes.discs, eyes.cups), in_full, self._vcdr_flag, self.lessons)
        fade = likeness.fade(traits)
        outlines = with_cups_inside(redrawn(eyes, corrections, np.minimum(fade, allowed)))
        is_held = (allowed < fade) & (outlines.vcdrs >= self._vcdr_flag)
        ranges: Sequence[tuple[float, float] | None] = [None] * len(allowed)
        doubts = eyes.doubts
        if scatter:
            ranges = _ranges(outlines.vcdrs, in_full.vcdrs, scatter.half_ranges(traits))
            doubts = scatter.learned_doubts(traits, doubts)
        summaries = _summaries(eyes, outlines, doubts)
        return list(map(Styled, summaries, repeat(self), ranges, is_held.tolist()))

    @cached_property
    def _fitted(self) -> _Fitted:
        traits = Traits(*np.array([lesson.traits for lesson in self.lessons], float).T)
        likeness = Likeness(traits)
        learned = learn(self.lessons, traits, likeness.of(traits))
        return _Fitted(likeness, learned, Scatter.of(self.lessons, traits, learned.left_out))


def _ranges(vcdrs: Floats, in_full: Floats, half_ranges: Floats) -> list[tuple[float, float]]:
    """Where part of a correction was held back, the graders may yet want all of it."""
    lows = np.maximum(np.minimum(vcdrs, in_full) - half_ranges, 0)
    highs = np.minimum(np.maximum(vcdrs, in_full) + half_ranges, 1)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _summaries(eyes: PlainEyes, outlines: Redrawn, doubts: Floats) -> list[Summary]:
    stretches = np.array([plain.stretch for plain in eyes.summaries])
    measured = measure_all(outlines.discs.polygons(), outlines.cups.polygons(), stretches)
    packed_marks = [
        msgpack.encode(packed | {"disc": disc, "cup": cup})
        for packed, disc, cup in zip(
            eyes.packed_marks, outlines.discs.to_bytes(), outlines.cups.to_bytes(), strict=True
        )
    ]
    return [
        replace(plain, measurements=measurements, packed_marks=packed, doubt=doubt, remarks=_remarks(plain, doubt))
        for plain, measurements, packed, doubt in zip(
            eyes.summaries, measured, packed_marks, doubts.tolist(), strict=True
        )
    ]


def _remarks(plain: Summary, doubt: float) -> tuple[str, ...]:
    return (LEARNED_REMARK,) if doubt >= DOUBTFUL and not plain.remarks else plain.remarks
