"""Scoring one network by itself, as the papers do: no other network's mistake counts against it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from fundus_viewer.anatomy.outline import dice
from fundus_viewer.training.evaluation import Tilt, outline_values, statistic_of, tilt_values
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.pipeline.classifying import tilt_probability
from fundus_viewer.vision.pipeline.framing import frame_in
from fundus_viewer.vision.pipeline.looking import Look, look
from fundus_viewer.vision.runner import Runner


class Answer(Struct, frozen=True, kw_only=True):
    """How a network did on one photo."""

    file: str
    dataset: str
    dices: dict[str, float] = {}  # by mark
    tilted: bool | None = None  # the label
    tilt_probability: float | None = None

    @property
    def tilt(self) -> Tilt | None:
        if self.tilted is None or self.tilt_probability is None:
            return None
        return Tilt(self.tilted, self.tilt_probability)


def look_alone(runner: Runner, example: Example) -> Look:
    """A network that takes a crop gets the one around the expert's disc."""
    photo = example.read()
    disc = example.marks.disc.box if example.marks else None
    [seen] = look(runner, [(frame_in(photo, photo.box), disc)])
    return seen


def answer(runner: Runner, example: Example) -> Answer:
    seen = look_alone(runner, example)
    if "tilted" in runner.spec.scores:
        probability = tilt_probability(runner, seen)
        return Answer(file=example.name, dataset=example.dataset, tilted=example.tilted, tilt_probability=probability)
    assert example.marks is not None
    dices = {}
    for name in runner.spec.maps:
        drawn = next((trace.outline for trace in seen.traces(name)), None)
        dices[name] = dice(example.marks.outline(name), drawn)
    return Answer(file=example.name, dataset=example.dataset, dices=dices)


def figures_of(answers: Sequence[Answer]) -> dict[str, float]:
    """Those that these answers allow, as `evaluate` defines them."""
    values = defaultdict(list)  # by figure
    for each in answers:
        of_photo = tilt_values(each.tilt) if each.tilt else {}
        for name, overlap in each.dices.items():
            of_photo |= outline_values(name, overlap)
        for figure, value in of_photo.items():
            values[figure].append(value)
    figures = {figure: float(statistic_of(figure)(np.array(values[figure], float))) for figure in sorted(values)}
    return {figure: value for figure, value in figures.items() if not np.isnan(value)}
