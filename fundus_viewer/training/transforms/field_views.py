"""The finder's samples: whole fields, narrow fields, tight crops, pairs, fields with no disc, and other things."""

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Floats, Outline, Pixels, Point
from fundus_viewer.training.augment import cameras, faults, other_things
from fundus_viewer.training.augment.cameras import another_camera
from fundus_viewer.training.augment.randomness import log_uniform
from fundus_viewer.training.samples import LoadedExample, Sample
from fundus_viewer.training.transforms.disc_views import perhaps_grey
from fundus_viewer.training.transforms.pose import random_pose
from fundus_viewer.training.warping import random_turn, render, square_grid
from fundus_viewer.vision.model_file import NetworkSpec

GLARE_SHARE = 0.08
FOVEA_SPREAD = 0.025  # the SD of the spot that marks it, as a share of the field
NO_FOVEA_WITHIN = 3.2  # a frame of this many disc diameters, around the disc
# One draw from 0 to 1 decides the framing: each of these takes the draws under it that are still free.
_NO_FUNDUS, _CATARACT, _BESIDE_THE_DISC, _CLOSER = 0.07, 0.085, 0.19, 0.45
_PAIRED_FROM, _PAIRED_TO = 0.41, 0.48  # some close framings and some whole ones


def for_finder(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    framing = rng.random()
    if framing < _NO_FUNDUS:
        sample = _something_else(spec, rng)
    elif framing < _CATARACT:
        sample = _reflection_on_a_cataract(loaded, spec, rng)
    else:
        sample = _fundus(loaded, spec, framing, rng)
    sample.pixels = perhaps_grey(sample.pixels, spec, rng)
    if rng.random() < 0.15:
        sample.pixels = cameras.with_text(sample.pixels, rng)
    return sample


def _fundus(loaded: LoadedExample, spec: NetworkSpec, framing: float, rng: Generator) -> Sample:
    disc = loaded.marks.disc if loaded.marks else None
    is_reframed = disc is not None and framing < _CLOSER
    pose = random_pose(loaded.example, spec, rng, squeeze=log_uniform(rng, 0.88, 1.14))
    centre, side = _frame(len(loaded.pixels), disc, framing, rng)
    grid = square_grid(pose.turn, centre, side, spec.width)
    sample = render(loaded, grid, spec)
    sample.scores = {"fundus": 1, **pose.scores}
    shows_disc = disc is None or sample.maps["disc"].any()
    if loaded.fovea:
        sample.maps["fovea"] = _spot(grid, loaded.fovea, FOVEA_SPREAD * len(loaded.pixels))
    elif disc and shows_disc and side < NO_FOVEA_WITHIN * disc.diameter:
        sample.maps["fovea"] = np.zeros_like(sample.maps["disc"])
    # Reframing shows the field's edge on the nasal side, where a photo taken that way has retina.
    if is_reframed and _is_lopsided(sample.pixels):
        sample.scores.pop("right_eye", None)
    if disc and rng.random() < 0.2:
        sample.pixels = faults.with_atrophy(sample.pixels, sample.maps["disc"], rng)
    if rng.random() < (0.04 if shows_disc else 0.6):
        sample.pixels = faults.with_blob(sample.pixels, rng)
    sample.pixels = another_camera(sample.pixels, rng, strength=1.2)
    if rng.random() < 0.12:
        sample.pixels = faults.badly_taken(sample.pixels, rng)
    elif not is_reframed and rng.random() < 2 * GLARE_SHARE:
        sample.pixels = faults.with_glare(sample.pixels, rng)
    if disc and is_reframed and side > 2 * disc.diameter and rng.random() < 0.6:
        sample.reframe(cameras.round_field)
    is_pair = disc is not None and _PAIRED_FROM < framing < _PAIRED_TO
    if is_pair:
        sample.reframe(_paired)
    if is_pair or not shows_disc:
        sample.scores = {"fundus": 1}
    return sample


def _something_else(spec: NetworkSpec, rng: Generator) -> Sample:
    draw = other_things.oct_scan if rng.random() < 0.15 else other_things.no_fundus
    pixels = another_camera(draw(rng, spec.width), rng, strength=1)
    if rng.random() < GLARE_SHARE:  # or glare alone would make a picture a fundus
        pixels = faults.with_glare(pixels, rng)
    return Sample(pixels, _empty_maps(spec), {"fundus": 0})


def _reflection_on_a_cataract(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    extent = len(loaded.pixels)
    grid = square_grid(random_turn(rng, 15), np.full(2, extent / 2), extent * log_uniform(rng, 0.5, 1.2), spec.width)
    pixels = faults.with_blob(faults.behind_a_cataract(render(loaded, grid, spec).pixels, rng), rng)
    return Sample(another_camera(pixels, rng, strength=1), _empty_maps(spec))


def _empty_maps(spec: NetworkSpec) -> dict[str, Floats]:
    return {name: np.zeros((spec.height // 2, spec.width // 2), np.float32) for name in spec.maps}


def _spot(grid: Floats, centre: Point, spread: float) -> Floats:
    """At half the sample's size, as all its maps are."""
    x, y = (cv2.resize(axis, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for axis in grid)
    return np.asarray(np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * spread**2)), np.float32)


def _frame(extent: int, disc: Outline | None, framing: float, rng: Generator) -> tuple[Floats, float]:
    """The centre and the side of what the finder is shown, in an example that is `extent` pixels across."""
    centre, side = extent * (0.5 + rng.normal(0, 0.025, 2)), extent * log_uniform(rng, 0.88, 1.25)
    if disc and framing < _BESIDE_THE_DISC and disc.diameter < extent / 4:
        away = centre - disc.centre + rng.normal(0, 0.06 * extent, 2)
        side = extent * rng.uniform(0.35, 0.7)
        centre = disc.centre + away / np.hypot(*away) * (side / 2 + disc.diameter * rng.uniform(-0.3, 1))
    elif disc and framing < _CLOSER:
        side = log_uniform(rng, 1.15 * disc.diameter, max(0.85 * extent, 1.6 * disc.diameter))
        centre = disc.centre + rng.uniform(-0.3, 0.3, 2) * (side - disc.diameter)
    return centre, side


def _is_lopsided(pixels: Pixels) -> bool:
    lit = pixels[::4, ::4].max(axis=2) > 10
    left, right = np.array_split(lit, 2, axis=1)
    return bool(abs(left.mean() - right.mean()) > 0.1)


def _paired(image: np.ndarray) -> np.ndarray:
    size = len(image)
    half = cv2.resize(image, (size // 2, size // 2), interpolation=cv2.INTER_AREA)
    pair = np.zeros_like(image)
    pair[size // 4 : size // 4 + size // 2] = np.hstack([half, half])
    return pair
