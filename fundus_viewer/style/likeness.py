"""How much a lesson says about an eye. The constants were chosen on made-up styles by `benchmarks.style`."""

import numpy as np

from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.style.cameras import known_means
from fundus_viewer.style.eyes import Traits

# The difference in each trait over which two eyes' likeness falls to 0.6.
_REACHES = {
    "doubt": 6.3,
    "vcdr": 0.54,
    "green": 2.0,
    "blue": 4.5,
    "cup_temporal": 0.84,
    "cup_inferior": 0.84,
    "cup_widening": 0.4,
    "disc_widening": 0.8,
}
_REACH = np.array([_REACHES[name] for name in Traits._fields])
USUAL_DOUBT = -1.1  # as a logit
HARDNESS_PER_DOUBT = 0.25
FADE_REACH, FADE_GROWTH, LEAST_FADE = 1.5, 0.67, 0.05


class Likeness:
    """To one camera's lessons."""

    def __init__(self, lessons: Traits) -> None:
        traits = np.column_stack(lessons)
        self._usual = np.nan_to_num(known_means(traits))
        self._is_known = ~np.isnan(traits).all(axis=0)
        self._places = self._places_of(lessons)
        self._least_doubt = lessons.doubt.min()

    def of(self, eyes: Traits) -> Floats:
        """A row for each eye, and a column for each lesson."""
        places, lessons = self._places_of(eyes), self._places
        squared_distances = np.vecdot(places, places)[:, None] + np.vecdot(lessons, lessons) - 2 * places @ lessons.T
        return np.exp(-squared_distances / 2)

    def fade(self, eyes: Traits) -> Floats:
        """The share of its correction that each eye gets: all, unless it is less doubted than every lesson.

        What the hardest eyes needed says little about easier ones, and less the more of them were hard.
        """
        easier_by = np.maximum(self._least_doubt - eyes.doubt, 0)
        others = len(self._places) - 1
        return LEAST_FADE + (1 - LEAST_FADE) * np.exp(-easier_by * others**FADE_GROWTH / FADE_REACH)

    def _places_of(self, eyes: Traits) -> Floats:
        """An unknown trait counts as the usual one."""
        return np.nan_to_num(np.column_stack(eyes) - self._usual) * (self._is_known / _REACH)


def hardness(eyes: Traits) -> Floats:
    """How many times the usual scatter to expect between the model and a grader."""
    return np.exp(HARDNESS_PER_DOUBT * (eyes.doubt - USUAL_DOUBT).clip(-1, 2))
