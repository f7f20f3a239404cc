"""The samples of the outliner and of the classifier, which both see the disc's surroundings."""

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.outline import Pixels, ellipse_shape
from fundus_viewer.training.augment import cameras, faults
from fundus_viewer.training.augment.cameras import another_camera, through_aperture
from fundus_viewer.training.augment.randomness import log_uniform
from fundus_viewer.training.samples import LoadedExample, Sample
from fundus_viewer.training.transforms.pose import random_pose
from fundus_viewer.training.transforms.tilt_labels import shape_tilt, tilt_scores
from fundus_viewer.training.warping import disc_grid, random_turn, render, with_vcdr
from fundus_viewer.vision.model_file import NetworkSpec
from fundus_viewer.vision.quality import BLUR_UNIT

GREY_SHARE, VEILED_SHARE = 0.3, 0.08
RESIZED_CUP_SHARE, FLAT_ORANGE_SHARE, CRESCENT_SHARE = 0.7, 0.4, 0.2


def for_outliner(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    """Every look gets every size of cup. Else the network draws what is usual in the set that a photo resembles."""
    sample = _disc_and_cup(loaded, spec, rng, degrees=20, resized_share=RESIZED_CUP_SHARE)
    if rng.random() < CRESCENT_SHARE:
        sample.pixels = faults.with_crescent(sample.pixels, sample.maps["disc"], rng)
    is_flat = rng.random() < FLAT_ORANGE_SHARE
    sample.pixels = cameras.flat_orange(sample.pixels, rng) if is_flat else another_camera(sample.pixels, rng, 0.8)
    sample.pixels = _cut_short(perhaps_grey(sample.pixels, spec, rng), spec, rng)
    return sample


def for_outliner_gently(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    """The picture stays nearer to what its own camera gives."""
    sample = _disc_and_cup(loaded, spec, rng, degrees=15, resized_share=0.4)
    sample.pixels = _cut_short(perhaps_grey(another_camera(sample.pixels, rng, 0.6), spec, rng), spec, rng)
    return sample


def for_classifier(loaded: LoadedExample, spec: NetworkSpec, rng: Generator) -> Sample:
    assert loaded.marks is not None
    example, disc = loaded.example, loaded.marks.disc
    is_squeezed = example.tilt_is_shape and rng.random() < 0.6
    pose = random_pose(example, spec, rng, squeeze=rng.uniform(0.72, 1.12) if is_squeezed else 1)
    sample = render(loaded, disc_grid(disc, pose.turn, spec, rng, jitter=0.025), spec)
    sample.scores = pose.scores
    if "blur" in spec.scores and rng.random() < 0.15:
        blur = log_uniform(rng, 0.3, 3)
        sample.pixels = np.asarray(cv2.GaussianBlur(sample.pixels, (0, 0), blur * BLUR_UNIT * spec.width / spec.margin))
        sample.scores["blur"] = blur
    elif not example.model_labelled:  # what an expert could outline counts as sharp
        sample.scores["blur"] = 0
        if rng.random() < VEILED_SHARE:  # or a veil would be taken for blur
            sample.pixels = faults.with_veil(sample.pixels, rng)
    sample.pixels = _cut_short(perhaps_grey(another_camera(sample.pixels, rng, 0.9), spec, rng), spec, rng)
    if pose.scores["sideways"]:
        return sample
    if example.tilt_is_shape:
        points = disc.points @ pose.turn.T
        ovality, _ = ellipse_shape(points)
        sample.scores |= tilt_scores(shape_tilt(points))
        sample.scores["ovality"] = 10 * (ovality - 0.85)  # about zero, and of a logit's size
    elif example.tilted is not None:
        sample.scores |= tilt_scores(float(example.tilted))
    return sample


def _disc_and_cup(
    loaded: LoadedExample, spec: NetworkSpec, rng: Generator, degrees: float, resized_share: float
) -> Sample:
    """Upright, since above and below differ in a real disc."""
    assert loaded.marks is not None
    disc, cup = loaded.marks.disc, loaded.marks.cup
    turn = random_turn(rng, degrees, squeeze=log_uniform(rng, 0.9, 1.11), upside_down=0.05)
    grid = disc_grid(disc, turn, spec, rng, jitter=0.16 if rng.random() < 0.2 else 0.07)
    if cup and rng.random() < resized_share:
        grid = with_vcdr(grid, disc, cup, rng.uniform(0.3, 0.85))
    return render(loaded, grid, spec)


def perhaps_grey(pixels: Pixels, spec: NetworkSpec, rng: Generator) -> Pixels:
    return cameras.in_grey(pixels, rng) if spec.reads_grey and rng.random() < GREY_SHARE else pixels


def _cut_short(pixels: Pixels, spec: NetworkSpec, rng: Generator) -> Pixels:
    """Sometimes a tight crop, or the field's edge across the disc. The targets stay whole, so that a cut shows."""
    middle, draw = len(pixels) / 2, rng.random()
    disc_radius = len(pixels) / spec.margin / 2
    if draw < 0.06:
        bar = max(int(middle - disc_radius * rng.uniform(1.15, 1.6)), 1)
        return np.pad(pixels[bar:-bar, bar:-bar], ((bar, bar), (bar, bar), (0, 0)))
    if draw < 0.12:
        field_radius, angle = disc_radius * rng.uniform(4, 8), rng.normal(rng.choice([0, np.pi]), 0.6)
        offset = field_radius - disc_radius * rng.uniform(0.2, 1.4)
        field_centre = middle + offset * np.cos(angle), middle + offset * np.sin(angle)
        return through_aperture(pixels, field_centre, field_radius)
    return pixels
