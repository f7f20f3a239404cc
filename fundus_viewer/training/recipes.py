"""The recipes: which networks make a model, and how each is trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fundus_viewer.training import lessons
from fundus_viewer.training.examples import Example
from fundus_viewer.training.losses import combined_loss, log_dice_loss
from fundus_viewer.training.trainer import Loss, Schedule
from fundus_viewer.vision.model_file import NetworkSpec


@dataclass(frozen=True)
class Course:
    """How one network is trained."""

    spec: NetworkSpec
    teacher: lessons.Teacher
    takes: Callable[[Example], bool]
    schedule: Schedule
    loss: Loss = combined_loss
    closing: lessons.Teacher | None = None  # takes over for the last part of a run that continues from a model


def _has_disc(example: Example) -> bool:
    return example.outlines is not None


def _has_cup(example: Example) -> bool:
    return example.outlines is not None and example.outlines.cup_known


def _has_tilt(example: Example) -> bool:
    return example.tilted is not None


def _cho(spec: NetworkSpec) -> dict[str, Course]:
    # The paper's 50 epochs of 750 photos, each augmented 50 times.
    return {"classifier": Course(spec, lessons.as_cho, _has_tilt, Schedule(117_000, 16, 1e-4, "adam-decay"))}


_TILT = ("untilted", "tilted")

RECIPES: dict[str, dict[str, Course]] = {
    "default": {
        "finder": Course(
            NetworkSpec(
                "mobile-unet", 160, 160, "field", "standardise", ("disc",), ("fundus", "right_eye"), mirror=True
            ),
            lessons.find_disc,
            lambda example: _has_disc(example) or example.eye is not None,
            Schedule(2000, 16, 2e-3),
        ),
        "outliner": Course(
            NetworkSpec("mobile-unet", 192, 192, "disc", "standardise", ("disc", "cup"), margin=1.7, mirror=True),
            lessons.outline_disc,
            _has_disc,
            Schedule(4000, 12, 2e-3),
            closing=partial(lessons.outline_disc, gently=True),
        ),
        "classifier": Course(
            # Its disc map is not used; learning it teaches the features where the edge lies.
            NetworkSpec(
                "mobile-unet",
                160,
                160,
                "disc",
                "standardise",
                ("disc",),
                (*_TILT, "right_eye", "ovality"),
                2.2,
                mirror=True,
            ),
            lessons.judge_tilt,
            _has_disc,
            Schedule(3000, 16, 1.5e-3),
        ),
    },
    "sevastopolsky": {
        "finder": Course(
            NetworkSpec("plain-unet", 256, 256, "photo", "clahe", ("disc",)),
            lessons.as_sevastopolsky,
            _has_disc,
            Schedule(40_000, 1, 1e-3, "sgd-momentum"),
            log_dice_loss,
        ),
        "outliner": Course(
            NetworkSpec("plain-unet", 128, 128, "disc", "clahe", ("cup",), margin=1.3),
            lessons.as_sevastopolsky,
            _has_cup,
            Schedule(40_000, 1, 3e-4, "sgd-momentum"),
            log_dice_loss,
        ),
    },
    "cho": _cho(NetworkSpec("inception-v3", 524, 400, "photo", "scale", scores=_TILT)),
    "cho-aspect": _cho(NetworkSpec("inception-v3", 524, 436, "field", "scale", scores=_TILT)),
}
