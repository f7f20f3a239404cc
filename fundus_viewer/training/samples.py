"""From an example to what a network trains on. A target that is unknown is NaN, and the loss skips it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Floats, Pixels, Point
from fundus_viewer.photos.field import find_fields
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import NetworkSpec, Score
from fundus_viewer.vision.views import view_box


@dataclass(frozen=True, eq=False)
class LoadedExample:
    """The part of an example's photo that a network learns from, with the marks in its pixels."""

    example: Example
    pixels: Pixels
    marks: Marks | None
    fovea: Point | None = None


@dataclass
class Sample:
    """One randomly varied picture with its targets."""

    pixels: Pixels
    maps: dict[str, Floats] = field(default_factory=dict)  # by mark
    scores: dict[Score, float] = field(default_factory=dict)

    def reframe(self, change: Callable[[np.ndarray], np.ndarray]) -> None:
        """The picture and its maps alike."""
        self.pixels = change(self.pixels)
        self.maps = {name: change(target) for name, target in self.maps.items()}


Transform = Callable[[LoadedExample, NetworkSpec, Generator], Sample]


def load_example(example: Example, spec: NetworkSpec) -> LoadedExample:
    photo = example.read()
    region = example.region or photo.box
    lit = find_fields(photo, region)[0]
    box = view_box(spec, region, lit.box, example.marks.disc.box if example.marks else None, lit.stretch)
    # A disc view keeps room to turn and shift; a field view keeps detail to zoom into.
    room = 1.6 if spec.view == "disc" else 1
    detail = 2 if spec.view == "field" and spec.maps else 1
    box = Box.around(box.centre, box.width * room, box.height * room)
    width, height = round(spec.width * room * detail), round(spec.height * room * detail)
    marks = example.marks.mapped(box, Box(0, 0, width, height)) if example.marks else None
    fovea = None
    if example.fovea:
        x, y = example.fovea
        fovea = (x - box.left) * width / box.width, (y - box.top) * height / box.height
    return LoadedExample(example, photo.cut(box, width, height), marks, fovea)
