"""The recipes: which networks make a model, and how each is trained."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from fundus_viewer.training import transforms
from fundus_viewer.training.examples import Example
from fundus_viewer.training.losses import Loss, combined_loss, log_dice_loss
from fundus_viewer.training.samples import Transform
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.vision.model_file import NetworkSpec, Role


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe:
    spec: NetworkSpec
    takes: Callable[[Example], bool]
    transform: Transform
    closing_transform: Transform | None = None  # for the last part of a run that continues from a model
    schedule: Schedule
    loss: Loss = combined_loss


def _has_disc(example: Example) -> bool:
    return example.marks is not None


def _has_disc_or_eye(example: Example) -> bool:
    return _has_disc(example) or example.eye is not None


def _has_cup(example: Example) -> bool:
    return example.has_cup


def _has_tilt(example: Example) -> bool:
    return example.tilted is not None


_mobile_unet = partial(NetworkSpec, architecture="mobile-unet", preprocessing="standardise", mirror=True)
_plain_unet = partial(NetworkSpec, architecture="plain-unet", preprocessing="clahe")

_DEFAULT = {
    Role.FINDER: NetworkRecipe(
        spec=_mobile_unet(width=160, height=160, view="field", maps=("disc",), scores=("fundus", "right_eye")),
        takes=_has_disc_or_eye,
        transform=transforms.for_finder,
        schedule=Schedule(steps=2000, batch=16, rate=2e-3),
    ),
    Role.OUTLINER: NetworkRecipe(
        spec=_mobile_unet(width=192, height=192, view="disc", margin=1.7, maps=("disc", "cup")),
        takes=_has_disc,
        transform=transforms.for_outliner,
        closing_transform=partial(transforms.for_outliner, gently=True),
        schedule=Schedule(steps=4000, batch=12, rate=2e-3),
    ),
    Role.CLASSIFIER: NetworkRecipe(
        spec=_mobile_unet(
            width=160,
            height=160,
            view="disc",
            margin=2.2,
            maps=("disc",),  # not used; learning it teaches the features where the edge lies
            scores=("untilted", "tilted", "right_eye", "ovality"),
        ),
        takes=_has_disc,
        transform=transforms.for_classifier,
        schedule=Schedule(steps=3000, batch=16, rate=1.5e-3),
    ),
}

_SEVASTOPOLSKY = {
    Role.FINDER: NetworkRecipe(
        spec=_plain_unet(width=256, height=256, view="photo", maps=("disc",)),
        takes=_has_disc,
        transform=transforms.as_sevastopolsky,
        schedule=Schedule(steps=40_000, batch=1, rate=1e-3, optimiser="sgd-momentum"),
        loss=log_dice_loss,
    ),
    Role.OUTLINER: NetworkRecipe(
        spec=_plain_unet(width=128, height=128, view="disc", margin=1.3, maps=("cup",)),
        takes=_has_cup,
        transform=transforms.as_sevastopolsky,
        schedule=Schedule(steps=40_000, batch=1, rate=3e-4, optimiser="sgd-momentum"),
        loss=log_dice_loss,
    ),
}

_CHO = NetworkRecipe(
    spec=NetworkSpec(
        architecture="inception-v3",
        preprocessing="scale",
        width=524,
        height=400,
        view="photo",
        scores=("untilted", "tilted"),
    ),
    takes=_has_tilt,
    transform=transforms.as_cho,
    # The paper's 50 epochs of 750 photos, each augmented 50 times.
    schedule=Schedule(steps=117_000, batch=16, rate=1e-4, optimiser="adam-decay"),
)

RECIPES: dict[str, dict[Role, NetworkRecipe]] = {
    "default": _DEFAULT,
    "sevastopolsky": _SEVASTOPOLSKY,
    "cho": {Role.CLASSIFIER: _CHO},
    "cho-aspect": {Role.CLASSIFIER: replace(_CHO, spec=replace(_CHO.spec, height=436, view="field"))},
}
