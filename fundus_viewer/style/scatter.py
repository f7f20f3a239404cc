"""How far the graders' vCDR will lie from a styled one, by how far it did when each lesson was left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style.cameras import known_means
from fundus_viewer.style.corrections import Corrections
from fundus_viewer.style.eyes import Traits
from fundus_viewer.style.harmonics import height_change
from fundus_viewer.style.lessons import Lesson
from fundus_viewer.style.likeness import hardness
from fundus_viewer.style.regression import UNMOVED_VARIANCE

MIN_DRAWN_CUPS = 3
USUAL_SCATTER, USUAL_COUNTS = 0.045, 2  # on the train splits; it counts as so many lessons
SLIP = 4  # times the median error; a larger one counts as no more than that
# The spread of each trait among one camera's eyes, made larger for those that are unlikely to matter.
_SPREADS = {"doubt": 1.0, "vcdr": 0.08, "green": 0.25, "blue": 0.8}
_SPREAD = np.array([_SPREADS.get(name, 0.15) for name in Traits._fields])
TREND_CAUTION = 20  # as so many lessons in which the error has no trend
DOUBT_POWER = 2


class Scatter(NamedTuple):
    half_range: float  # for an eye of the usual hardness, and like the mean lesson
    usual_traits: Floats
    trend: Floats  # of the error's logarithm, with each trait

    @classmethod
    def of(cls, lessons: Sequence[Lesson], traits: Traits, left_out: Corrections) -> "Scatter | None":
        """None until graders have drawn enough cups themselves."""
        cups = {number: lesson.cup for number, lesson in enumerate(lessons) if lesson.cup}
        unmoved = np.array([cup.unmoved for cup in cups.values()], bool)
        if np.count_nonzero(~unmoved) < MIN_DRAWN_CUPS:
            return None
        rows = list(cups)
        cup_heights = [cup.plain_height for cup in cups.values()] + height_change(left_out.cup[rows])
        disc_heights = [lessons[row].disc.plain_height for row in rows] + height_change(left_out.disc[rows])
        errors = np.array([lessons[row].vcdr for row in rows]) - cup_heights / disc_heights
        squares = (errors**2 + np.where(unmoved, UNMOVED_VARIANCE, 0)) / hardness(traits)[rows] ** 2
        squares = np.minimum(squares, SLIP**2 * max(np.median(squares), USUAL_SCATTER**2))
        count = len(rows) + USUAL_COUNTS
        variance = (squares.sum() + USUAL_COUNTS * USUAL_SCATTER**2) / count

        of_cups = np.column_stack(traits)[rows]
        usual_traits = known_means(of_cups)
        places, sizes = _standardised(of_cups, usual_traits), np.sqrt(squares)
        excess = sizes / max(sizes.mean(), 1e-6) - 1
        trend = np.linalg.solve(places.T @ places + TREND_CAUTION * np.eye(len(_SPREAD)), places.T @ excess)
        return cls(_student_95th_percentile(count) * np.sqrt(variance), usual_traits, trend)

    def half_ranges(self, eyes: Traits) -> Floats:
        return self.half_range * hardness(eyes) * self._excess(eyes)

    def learned_doubts(self, eyes: Traits, plain_doubts: Floats) -> Floats:
        """Higher for eyes like those that the style missed most. A doubtful eye stays doubtful."""
        for_a_look = plain_doubts * self._excess(eyes) ** DOUBT_POWER
        doubts = for_a_look / (for_a_look + 1 - plain_doubts)
        return np.where(plain_doubts >= DOUBTFUL, np.maximum(doubts, DOUBTFUL), doubts)

    def _excess(self, eyes: Traits) -> Floats:
        """How many times the error to expect that the model's own doubt suggests."""
        return np.exp(_standardised(np.column_stack(eyes), self.usual_traits) @ self.trend)


def _standardised(traits: Floats, usual: Floats) -> Floats:
    return np.nan_to_num((traits - usual) / _SPREAD).clip(-2, 2)


def _student_95th_percentile(degrees_of_freedom: int) -> float:
    """Within 0.005 from five degrees on. Importing SciPy for it would take longer than a small export does."""
    return 1.645 + 1.524 / degrees_of_freedom + 1.6 / degrees_of_freedom**2
