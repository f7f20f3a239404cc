"""A photo's way through the networks: frame it, find the disc, outline it, check it, judge its tilt."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.model_file import ModelError, ModelFile, Role
from fundus_viewer.vision.pipeline.checking import check_discs
from fundus_viewer.vision.pipeline.classifying import classify_tilt
from fundus_viewer.vision.pipeline.concluding import conclude, distinct_eyes
from fundus_viewer.vision.pipeline.finding import find_disc_at, find_discs
from fundus_viewer.vision.pipeline.framing import frame_in, frames_of, halves_of
from fundus_viewer.vision.pipeline.outlining import outline_discs
from fundus_viewer.vision.pipeline.stages import Found, Frame, Refused, advance
from fundus_viewer.vision.runner import Runner


class Analyzer:
    """Safe to call from several threads at once."""

    def __init__(self, model: ModelFile, device: Device) -> None:
        self.model_id = model.description.id
        if missing := model.description.missing_roles:
            raise ModelError(f"The model {self.model_id} has no {missing[0]}, so it cannot analyse photos.")
        runners = {
            role: Runner(spec, model.weights[role], device, gives_features=role is Role.CLASSIFIER)
            for role, spec in model.description.networks.items()
        }
        self._finder, self._outliner = runners[Role.FINDER], runners[Role.OUTLINER]
        self._classifier = runners.get(Role.CLASSIFIER)
        self._reads_grey = self._finder.spec.reads_grey and self._outliner.spec.reads_grey
        self._knows_blobs = self._finder.spec.reads_grey  # the finders that learned the one learned the other
        self._judges_quality = self._classifier is not None and "blur" in self._classifier.spec.scores

    @property
    def device(self) -> Device:
        return self._outliner.device

    def analyse(self, photos: Sequence[Photo]) -> list[list[Analysis]]:
        """For each photo, one analysis per eye: two for a photo of both eyes, otherwise one."""
        found = self._find([frames_of(photo) for photo in photos])
        found_in_halves = self._find([halves_of(of_photo) for of_photo in found])
        found = [in_halves or in_whole for in_halves, in_whole in zip(found_in_halves, found, strict=True)]
        analyses = _grouped_like(found, self._measure(list(chain(*found))))
        return [distinct_eyes(photo, of_photo) for photo, of_photo in zip(photos, analyses, strict=True)]

    def analyse_at(self, photo: Photo, region: Box, point: Point) -> Analysis:
        """Outline the disc that a grader has pointed at, whatever the finder thinks of the place."""
        [analysis] = self._measure([find_disc_at(self._finder, frame_in(photo, region), point)])
        return analysis

    def _find(self, frames_by_photo: list[list[Frame]]) -> list[list[Found | Refused]]:
        return _grouped_like(frames_by_photo, find_discs(self._finder, list(chain(*frames_by_photo)), self._reads_grey))

    def _measure(self, found: Sequence[Found | Refused]) -> list[Analysis]:
        outlined = advance(found, partial(outline_discs, self._outliner))
        checked = advance(outlined, partial(check_discs, self._finder, self._knows_blobs))
        classified = advance(checked, partial(classify_tilt, self._classifier))
        return [conclude(eye, self.model_id, self._outliner.spec, self._judges_quality) for eye in classified]


def _grouped_like[Item](groups: Sequence[Sequence[object]], items: Sequence[Item]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, len(group))) for group in groups]
