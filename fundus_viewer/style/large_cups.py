"""Only what graders did to cups as large as this one can take it under the flag."""

from collections.abc import Sequence

import numpy as np

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style.lessons import Lesson
from fundus_viewer.style.redrawing import Redrawn
from fundus_viewer.style.regression import CLOSE_ENOUGH

SMALLER_BY = 0.08  # a lesson whose plain vCDR is so much smaller counts 0.6
SCATTER_OF_A_FALL = 0.04
CLEAR_OF_FLAG = 0.002
AS_LARGE_WITHIN, WITNESSES = 0.02, 3


def allowed_amounts(plain: Redrawn, in_full: Redrawn, flag: float, lessons: Sequence[Lesson]) -> Floats:
    """The share of its correction that each eye can take. A cup's height over its least falls evenly with that."""
    least = _least_vcdrs(plain.vcdrs, flag, lessons)
    before, after = (each.cups.polygons().heights - least * each.discs.polygons().heights for each in (plain, in_full))
    return np.divide(before, before - after, out=np.ones_like(before), where=after < np.minimum(before, 0)).clip(0, 1)


def _least_vcdrs(plain_vcdrs: Floats, flag: float, lessons: Sequence[Lesson]) -> Floats:
    """A flagged vCDR may fall to the flag, or by as much as cups of its size surely have. 0 for the others."""
    taught = [(lesson.plain_vcdr, _fall(lesson)) for lesson in lessons if lesson.vcdr]
    before, falls = np.reshape(taught, (-1, 2)).T
    least, is_flagged = np.zeros(len(plain_vcdrs)), plain_vcdrs.round(3) >= flag
    flagged = plain_vcdrs[is_flagged]
    weights = np.exp(-((np.maximum(flagged[:, None] - before, 0) / SMALLER_BY) ** 2) / 2)
    lessons_worth = weights.sum(axis=1) + 0.5  # half a lesson that says "no change"
    mean_fall = weights @ falls / lessons_worth
    sure_fall = np.maximum(mean_fall - SCATTER_OF_A_FALL / np.sqrt(lessons_worth), 0)
    if not any((lesson.vcdr or 0) >= flag for lesson in lessons):
        # Nothing shows yet what the model makes of a cup that these graders call large. It may be this one.
        as_large = (before[falls > 0] >= flagged[:, None] - AS_LARGE_WITHIN).sum(axis=1)
        sure_fall[as_large < WITNESSES] = 0
    least[is_flagged] = np.minimum(flagged - sure_fall, flag + CLEAR_OF_FLAG)
    return least


def _fall(lesson: Lesson) -> float:
    """An unmoved cup fell by the style's own doing. Only what goes beyond close enough is the grader's word."""
    fall = lesson.plain_vcdr - (lesson.vcdr or 0)
    return max(fall - CLOSE_ENOUGH, 0) if lesson.cup and lesson.cup.unmoved else fall
