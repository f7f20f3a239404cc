"""A study's style: for each model and camera, what its lessons teach."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from msgspec import msgpack

from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.camera_style import CameraStyle, Styled
from fundus_viewer.style.cameras import Cameras, group_by_camera
from fundus_viewer.style.eyes import PlainEyes, can_be_styled, looks_of
from fundus_viewer.style.lessons import Lesson

MIN_CORRECTED = 2  # eyes of a camera: one alone may be a slip
MAX_LESSONS = 150  # for each camera; more change next to nothing, and take longer than Enter may
EYES_AT_A_TIME = 256  # their arrays fit the processor's cache


class ModelStyle:
    """Lessons hold only for the model whose results they correct."""

    def __init__(self, lessons: Sequence[Lesson], vcdr_flag: float) -> None:
        looks = np.array([lesson.look for lesson in lessons], float)
        groups = [group[:MAX_LESSONS] for group in group_by_camera(looks)]
        self.lessons = [lessons[number] for group in groups for number in group]
        taught = [group for group in groups if sum(lessons[number].is_corrected for number in group) >= MIN_CORRECTED]
        self.cameras = Cameras.from_groups(looks, taught)
        self.styles = [CameraStyle([lessons[number] for number in group], vcdr_flag) for group in taught]

    def cameras_of(self, summaries: Sequence[Summary]) -> np.ndarray:
        return self.cameras.of(np.column_stack(looks_of(summaries)))


class Style:
    """It depends on which lessons there are, and not on their order."""

    def __init__(self, lessons: Iterable[Lesson] = (), vcdr_flag: float = 1.0) -> None:
        one_of_each = {(each.picture, each.model): each for each in sorted(lessons, key=msgpack.encode)}
        self.lessons, self.vcdr_flag = [one_of_each[key] for key in sorted(one_of_each)], vcdr_flag

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Style) and (self.lessons, self.vcdr_flag) == (other.lessons, other.vcdr_flag)

    def __hash__(self) -> int:
        return len(self.lessons)

    def applied_to(self, model: str, summaries: Sequence[Summary]) -> list[Styled | None]:
        """None for an eye of which it has nothing to say."""
        styled: list[Styled | None] = [None] * len(summaries)
        for camera_style, numbers in self._by_camera(model, summaries):
            for start in range(0, len(numbers), EYES_AT_A_TIME):
                some = numbers[start : start + EYES_AT_A_TIME]
                eyes = PlainEyes([summaries[number] for number in some])
                for number, result in zip(some, camera_style.applied_to(eyes), strict=True):
                    styled[number] = result
        return styled

    def shapes(self, model: str) -> bool:
        """Whether it knows any camera well enough, for this model."""
        return model in self._by_model and bool(self._by_model[model].styles)

    def lessons_for(self, model: str) -> list[Lesson]:
        """Those that count, and those that will once their camera has more."""
        return self._by_model[model].lessons if model in self._by_model else []

    def _by_camera(self, model: str, summaries: Sequence[Summary]) -> list[tuple[CameraStyle, list[int]]]:
        """Each camera's style, with the numbers of the eyes that it is for."""
        if (of_model := self._by_model.get(model)) is None:
            return []
        numbers = np.flatnonzero(list(map(can_be_styled, summaries)))
        if not numbers.size:
            return []
        cameras = of_model.cameras_of([summaries[number] for number in numbers.tolist()])
        return [(style, numbers[cameras == camera].tolist()) for camera, style in enumerate(of_model.styles)]

    @cached_property
    def _by_model(self) -> dict[str, ModelStyle]:
        lessons = defaultdict(list)
        for lesson in self.lessons:
            lessons[lesson.model].append(lesson)
        return {model: ModelStyle(of_model, self.vcdr_flag) for model, of_model in lessons.items()}


NO_STYLE = Style()
