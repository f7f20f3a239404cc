"""Showing a network a batch of places, for a first look or a closer one."""

from collections.abc import Sequence
from typing import NamedTuple

from fundus_viewer.anatomy.outline import Box, Outline, Pixels, Point
from fundus_viewer.vision.grey import as_plain_grey
from fundus_viewer.vision.model_file import NetworkSpec
from fundus_viewer.vision.pipeline.stages import Frame
from fundus_viewer.vision.runner import Prediction, Runner
from fundus_viewer.vision.tracing import Trace, trace
from fundus_viewer.vision.views import view, view_box


class Look(NamedTuple):
    box: Box
    picture: Pixels
    prediction: Prediction

    def traces(self, name: str, most: int = 1) -> list[Trace]:
        return trace(self.prediction.maps[name].mean(axis=0), self.box, most)


def look(runner: Runner, aims: Sequence[tuple[Frame, Box | None]]) -> list[Look]:
    """At each frame as the network is used to, given where its disc is thought to be."""
    places = [
        (frame, view_box(runner.spec, frame.region, frame.field.box, aim, frame.field.stretch)) for frame, aim in aims
    ]
    return look_at(runner, places)


def look_at(runner: Runner, places: Sequence[tuple[Frame, Box]]) -> list[Look]:
    pictures = [_picture(runner.spec, frame, box) for frame, box in places]
    boxes = [box for _, box in places]
    return list(map(Look, boxes, pictures, runner(pictures)))


def _picture(spec: NetworkSpec, frame: Frame, box: Box) -> Pixels:
    picture = view(spec, frame.photo, box)
    if frame.field.is_bluer_than_red:  # put back, so that the finder can tell a fundus from something blue
        return picture[..., ::-1]
    if spec.reads_grey and not frame.field.in_colour:
        return as_plain_grey(picture)
    return picture


def look_closer(finder: Runner, discs: Sequence[tuple[Frame, Outline]]) -> list[Trace | None]:
    """The strongest disc that the finder sees near each of these."""
    places = [(frame, neighbourhood(frame, disc.centre, at_least=2.5 * disc.diameter)) for frame, disc in discs]
    return [next(iter(closer.traces("disc")), None) for closer in look_at(finder, places)]


def neighbourhood(frame: Frame, centre: Point, at_least: float = 0) -> Box:
    height = max(0.5 * frame.field.box.height, at_least)
    return Box.around(centre, height * frame.field.stretch, height)
