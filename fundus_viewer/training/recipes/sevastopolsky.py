"""Sevastopolsky (2017): one U-Net for the disc in the whole photo, and one for the cup in a crop, both after CLAHE."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from numpy.random import Generator
from torch import nn

from fundus_viewer.training.augment.cameras import another_camera
from fundus_viewer.training.augment.randomness import log_uniform
from fundus_viewer.training.examples import Example
from fundus_viewer.training.losses import log_dice_loss
from fundus_viewer.training.recipes.recipe import NetworkRecipe, Recipe, Stage
from fundus_viewer.training.samples import LoadedExample, Sample, load_example
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.training.warping import disc_grid, random_turn, render, square_grid, window_grid, with_cup_resized
from fundus_viewer.vision.model_file import NetworkSpec, Role
from fundus_viewer.vision.networks import Network
from fundus_viewer.vision.views import enhance

_plain_unet = partial(NetworkSpec, architecture="plain-unet", preprocessing="clahe")
_DISC = _plain_unet(width=256, height=256, view="photo", maps=("disc",))
_CUP = _plain_unet(width=128, height=128, view="disc", margin=1.3, maps=("cup",))
_ON_THE_DISC = 0.75  # of the windows; the others lie anywhere


def as_published(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    """The paper's random rotations, zooms, shifts and flips, then CLAHE."""
    assert loaded.marks is not None
    turn, extent = random_turn(rng, 30, upside_down=0.5), len(loaded.pixels)
    if spec.view == "disc":
        grid = disc_grid(loaded.marks.disc, turn, spec, rng, jitter=0.05)
    else:
        grid = square_grid(turn, extent * rng.uniform(0.4, 0.6, 2), extent * rng.uniform(0.8, 1.2), spec.width)
    sample = render(loaded, grid, spec, stride=1)
    sample.pixels = enhance(spec, sample.pixels)
    return sample


def load_enhanced(example: Example, spec: NetworkSpec) -> LoadedExample:
    """CLAHE depends on the whole picture, so it comes before a window is cut."""
    loaded = load_example(example, spec)
    return replace(loaded, pixels=enhance(spec, loaded.pixels))


def disc_window(loaded: LoadedExample, spec: NetworkSpec, rng: Generator, side: int) -> Sample:
    assert loaded.marks is not None
    disc = loaded.marks.disc
    turn = random_turn(rng, 15, squeeze=log_uniform(rng, 0.85, 1.18), upside_down=0.3) * log_uniform(rng, 0.85, 1.18)
    if side == spec.width:
        centre = side * rng.uniform(0.45, 0.55, 2)
    elif rng.random() < _ON_THE_DISC:
        centre = disc.centre + rng.uniform(-0.25, 0.25, 2) * side
    else:
        centre = spec.width * rng.uniform(0.1, 0.9, 2)
    sample = render(loaded, window_grid(turn, centre, (side, side)), spec, stride=1)
    sample.pixels = another_camera(sample.pixels, rng, strength=0.6)
    return sample


def cup_crop(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    """Fifty cups are soon learned by heart, unless their size and colours vary."""
    assert loaded.marks is not None
    disc, cup = loaded.marks.disc, loaded.marks.cup
    turn = random_turn(rng, 25, squeeze=log_uniform(rng, 0.9, 1.11), upside_down=0.3)
    grid = disc_grid(disc, turn, spec, rng, jitter=0.04)
    if cup and rng.random() < 0.5:
        grid = with_cup_resized(grid, disc, cup, pinch=rng.uniform(-0.4, 0.85))
    sample = render(loaded, grid, spec, stride=1)
    sample.pixels = enhance(spec, another_camera(sample.pixels, rng, strength=0.6))
    return sample


def _start_as_he(network: Network, _: Sequence[LoadedExample]) -> None:
    """Keras's start halves the signal's variance in each of 18 layers, which takes many steps to make up."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d) and module.kernel_size != (1, 1):
            nn.init.kaiming_normal_(module.weight)


_sgd = partial(Schedule, steps=40_000, batch=1, optimiser="sgd-momentum")

PUBLISHED: Recipe = {
    Role.FINDER: NetworkRecipe(
        spec=_DISC,
        takes=lambda example: example.has_disc,
        stages=(Stage(transform=as_published, schedule=_sgd(rate=1e-3)),),
        loss=log_dice_loss,
    ),
    Role.OUTLINER: NetworkRecipe(
        spec=_CUP,
        takes=lambda example: example.has_cup,
        stages=(Stage(transform=as_published, schedule=_sgd(rate=3e-4)),),
        loss=log_dice_loss,
    ),
}

QUICK: Recipe = {
    Role.FINDER: NetworkRecipe(
        spec=replace(_DISC, centred=True),
        takes=lambda example: example.has_disc,
        load=load_enhanced,
        prepare=_start_as_he,
        stages=(
            Stage(transform=partial(disc_window, side=96), schedule=Schedule(steps=2400, batch=4, rate=7e-4)),
            Stage(transform=partial(disc_window, side=_DISC.width), schedule=Schedule(steps=400, batch=1, rate=1e-4)),
        ),
    ),
    Role.OUTLINER: NetworkRecipe(
        spec=replace(_CUP, centred=True),
        takes=lambda example: example.has_cup,
        prepare=_start_as_he,
        stages=(Stage(transform=cup_crop, schedule=Schedule(steps=1500, batch=2, rate=4e-4)),),
    ),
}
