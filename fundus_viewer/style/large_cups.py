"""Only what graders did to cups as large as this one can take it under the flag."""

from collections.abc import Sequence

import numpy as np

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style.lessons import Lesson

SMALLER_BY = 0.08  # a lesson whose plain vCDR is so much smaller counts 0.6
USUAL_SCATTER = 0.04  # of one lesson's change in the vCDR
CLEAR_OF_FLAG = 0.002


def least_vcdrs(plain_vcdrs: Floats, flag: float, lessons: Sequence[Lesson]) -> Floats:
    """How far down a style may take each vCDR; 0 for those that are not flagged."""
    taught = [(lesson.plain_vcdr, lesson.vcdr) for lesson in lessons if lesson.vcdr]
    before, after = np.reshape(taught, (-1, 2)).T
    least, is_flagged = np.zeros(len(plain_vcdrs)), plain_vcdrs.round(3) >= flag
    flagged = plain_vcdrs[is_flagged]
    weights = np.exp(-((np.maximum(flagged[:, None] - before, 0) / SMALLER_BY) ** 2) / 2)
    lessons_worth = weights.sum(axis=1) + 0.5  # half a lesson that says "no change"
    fall = weights @ (before - after) / lessons_worth
    sure_fall = np.maximum(fall - USUAL_SCATTER / np.sqrt(lessons_worth), 0)
    least[is_flagged] = np.minimum(flagged - sure_fall, flag + CLEAR_OF_FLAG)
    return least
