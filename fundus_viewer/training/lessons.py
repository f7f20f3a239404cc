"""Turning an example into one randomly varied training picture with its targets.

A target that is unknown is NaN, and the loss skips it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.outline import Box, Floats, Outline, Pixels, ellipse_shape
from fundus_viewer.photos.field import find_fields
from fundus_viewer.training.augment import (
    another_camera,
    badly_taken,
    log_uniform,
    no_fundus,
    through_aperture,
    with_atrophy,
    with_glare,
    with_text,
)
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import NetworkSpec
from fundus_viewer.vision.views import enhance, view_box

TILTED_OVALITY, UNTILTED_OVALITY = 0.75, 0.80
GLARE_SHARE = 0.08


@dataclass(frozen=True, eq=False)
class Source:
    """The part of an example's photo that a network learns from, with the outlines in its pixels."""

    example: Example
    pixels: Pixels
    outlines: Outlines | None


@dataclass
class Lesson:
    pixels: Pixels
    maps: dict[str, Floats] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)


Teacher = Callable[[Source, NetworkSpec, Generator], Lesson]


def load_source(example: Example, spec: NetworkSpec) -> Source:
    photo = example.read()
    region = example.region or photo.box
    fov = find_fields(photo, region)[0]
    box = view_box(spec, region, fov.box, example.outlines.disc.box if example.outlines else None, fov.stretch)
    # A disc view keeps room to turn and shift; a field view keeps detail to zoom into.
    room = 1.6 if spec.view == "disc" else 1
    detail = 2 if spec.view == "field" and spec.maps else 1
    box = Box.around(box.centre, box.width * room, box.height * room)
    width, height = round(spec.width * room * detail), round(spec.height * room * detail)
    scale = width / box.width, height / box.height
    outlines = example.outlines and example.outlines.transformed(scale, (-box.left * scale[0], -box.top * scale[1]))
    return Source(example, photo.cut(box, width, height), outlines)


def shape_tilt(points: Floats) -> float:
    """The shape part of Cho et al.'s definition, rising from 0 to 1 across the unlabelled band."""
    ovality, lean = ellipse_shape(points)
    if abs(lean) > 45 and ovality < UNTILTED_OVALITY:
        return np.nan
    return float(np.clip((UNTILTED_OVALITY - ovality) / (UNTILTED_OVALITY - TILTED_OVALITY), 0, 1))


def _turn(rng: Generator, degrees: float, squeeze: float = 1.0, upside_down: float = 0.0) -> Floats:
    """A random linear map from the source to the picture, mirrored half of the time."""
    angle = np.radians(rng.uniform(-degrees, degrees))
    flips = np.diag([rng.choice([-1, 1]) * squeeze, -1 if rng.random() < upside_down else 1])
    return np.asarray(flips @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _grid(turn: Floats, centre: Floats, side: float, size: int) -> Floats:
    """Source coordinates (x, y) of each pixel of a square picture centred on a source point."""
    steps = ((np.arange(size) + 0.5) / size - 0.5) * side
    back = np.linalg.inv(turn)
    return np.stack([centre[i] + back[i, 0] * steps + back[i, 1] * steps[:, None] for i in (0, 1)]).astype(np.float32)


def _disc_grid(disc: Outline, turn: Floats, spec: NetworkSpec, rng: Generator, jitter: float) -> Floats:
    turned = disc.points @ turn.T
    diameter = float(np.ptp(turned, axis=0).max())
    centre = (turned.min(axis=0) + turned.max(axis=0)) / 2 + rng.normal(0, 0.6 * jitter * diameter, 2)
    side = spec.margin * diameter * np.exp(rng.normal(0, jitter))
    return _grid(turn, np.linalg.inv(turn) @ centre, side, spec.width)


def _render(source: Source, grid: Floats, spec: NetworkSpec, stride: int = 2) -> Lesson:
    step = float(np.hypot(*(grid[:, 0, 1] - grid[:, 0, 0])))
    pixels = source.pixels if step < 1.5 else cv2.blur(source.pixels, (3, 3))
    lesson = Lesson(np.asarray(cv2.remap(pixels, grid[0] - 0.5, grid[1] - 0.5, cv2.INTER_LINEAR), np.uint8))
    if outlines := source.outlines:
        x, y = (cv2.resize(axis, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA) for axis in grid)
        for name, outline in (("disc", outlines.disc), ("cup", outlines.cup)):
            if outline and name in spec.maps:
                lesson.maps[name] = (outline.depth(x, y) / (step * stride) + 0.5).clip(0, 1)
        if outlines.cup_absent:
            lesson.maps["cup"] = np.zeros_like(x)
    return lesson


def _right_eye(example: Example, turn: Floats) -> float:
    return np.nan if example.eye is None else float((example.eye == "OD") == (turn[0, 0] > 0))


def _tilt_scores(tilted: float) -> dict[str, float]:
    return {"tilted": tilted, "untilted": 1 - tilted}


def find_disc(source: Source, spec: NetworkSpec, rng: Generator) -> Lesson:
    """Any framing: whole fields, narrow fields, tight crops, pairs, fields with no disc, and other things."""
    size, extent = spec.width, len(source.pixels)
    kind = rng.random()
    if kind < 0.08:
        pixels = another_camera(no_fundus(rng, size), rng, 1)
        if rng.random() < GLARE_SHARE:  # or glare alone would make a picture a fundus
            pixels = with_glare(pixels, rng)
        return Lesson(pixels, {"disc": np.zeros((size // 2, size // 2), np.float32)}, {"fundus": 0})
    turn = _turn(rng, 15, log_uniform(rng, 0.88, 1.14))
    centre, side = extent * (0.5 + rng.normal(0, 0.025, 2)), extent * log_uniform(rng, 0.88, 1.25)
    disc = source.outlines.disc if source.outlines else None
    reframed = disc is not None and kind < 0.5
    if disc and kind < 0.18 and disc.diameter < extent / 4:
        away = centre - disc.centre + rng.normal(0, 0.06 * extent, 2)
        side = extent * rng.uniform(0.35, 0.7)
        centre = disc.centre + away / np.hypot(*away) * (side / 2 + disc.diameter * rng.uniform(-0.3, 1))
    elif disc and reframed:
        side = log_uniform(rng, 1.15 * disc.diameter, max(0.85 * extent, 1.6 * disc.diameter))
        centre = disc.centre + rng.uniform(-0.3, 0.3, 2) * (side - disc.diameter)
    lesson = _render(source, _grid(turn, centre, side, size), spec)
    # Reframing shows the field's edge on the nasal side, where a photo taken that way has retina.
    gives_eye_away = reframed and _lopsided(lesson.pixels)
    if disc and rng.random() < 0.2:
        lesson.pixels = with_atrophy(lesson.pixels, lesson.maps["disc"], rng)
    lesson.pixels = another_camera(lesson.pixels, rng, 1.2)
    if rng.random() < 0.12:
        lesson.pixels = badly_taken(lesson.pixels, rng)
    elif not reframed and rng.random() < 2 * GLARE_SHARE:
        lesson.pixels = with_glare(lesson.pixels, rng)
    if disc and reframed and side > 2 * disc.diameter and rng.random() < 0.6:
        lesson.pixels = through_aperture(lesson.pixels, (size / 2, size / 2), size / 2)
        lesson.maps["disc"] *= through_aperture(
            np.ones((size // 2, size // 2, 1), np.uint8), (size / 4,) * 2, size / 4
        )[..., 0]
    lesson.scores = {"fundus": 1}
    if disc and 0.42 < kind < 0.52:
        lesson.pixels, lesson.maps["disc"] = _paired(lesson.pixels), _paired(lesson.maps["disc"])
    elif not gives_eye_away and (not disc or lesson.maps["disc"].any()):
        lesson.scores["right_eye"] = _right_eye(source.example, turn)
    if rng.random() < 0.15:
        lesson.pixels = with_text(lesson.pixels, rng)
    return lesson


def _lopsided(pixels: Pixels) -> bool:
    left, right = np.array_split(pixels[::4, ::4].max(axis=2) > 10, 2, axis=1)
    return bool(abs(left.mean() - right.mean()) > 0.1)


def _paired(image: np.ndarray) -> np.ndarray:
    size = len(image)
    half = cv2.resize(image, (size // 2, size // 2), interpolation=cv2.INTER_AREA)
    pair = np.zeros_like(image)
    pair[size // 4 : size // 4 + size // 2] = np.hstack([half, half])
    return pair


def outline_disc(source: Source, spec: NetworkSpec, rng: Generator, gently: bool = False) -> Lesson:
    """Gently, the picture stays upright and nearer its own colours: above and below differ in a real disc."""
    assert source.outlines is not None
    disc, cup = source.outlines.disc, source.outlines.cup
    turn = _turn(rng, 15 if gently else 25, log_uniform(rng, 0.9, 1.11), upside_down=0 if gently else 0.25)
    grid = _disc_grid(disc, turn, spec, rng, 0.16 if rng.random() < 0.2 else 0.07)
    if cup and rng.random() < 0.4:
        # Swelling or pinching the inside of the disc gives cup sizes that the data has few of.
        offsets = grid - np.array(cup.centre, np.float32)[:, None, None]
        inward = (1 - np.hypot(*offsets) / (0.55 * disc.diameter)).clip(0)
        grid = (grid + offsets * inward * rng.uniform(-0.5, 0.85)).astype(np.float32)
    lesson = _render(source, grid, spec)
    lesson.pixels = _cut_short(another_camera(lesson.pixels, rng, 0.6 if gently else 0.9), spec, rng)
    return lesson


def _cut_short(pixels: Pixels, spec: NetworkSpec, rng: Generator) -> Pixels:
    """Sometimes a tight crop, or the field's edge across the disc. The targets stay whole, so that a cut shows."""
    size, kind = len(pixels), rng.random()
    radius = size / spec.margin / 2
    if kind < 0.06:
        bar = max(int(size / 2 - radius * rng.uniform(1.15, 1.6)), 1)
        return np.pad(pixels[bar:-bar, bar:-bar], ((bar, bar), (bar, bar), (0, 0)))
    if kind < 0.12:
        aperture, angle = radius * rng.uniform(4, 8), rng.normal(rng.choice([0, np.pi]), 0.6)
        offset = aperture - radius * rng.uniform(0.2, 1.4)
        return through_aperture(
            pixels, (size / 2 + offset * np.cos(angle), size / 2 + offset * np.sin(angle)), aperture
        )
    return pixels


def judge_tilt(source: Source, spec: NetworkSpec, rng: Generator, labels_are_shape: bool = False) -> Lesson:
    """Where the labels only restate the outline's shape, squeezing the picture makes new labelled cases."""
    assert source.outlines is not None
    example, disc = source.example, source.outlines.disc
    squeezed = labels_are_shape and rng.random() < 0.6
    turn = _turn(rng, 15, rng.uniform(0.72, 1.12) if squeezed else 1)
    lesson = _render(source, _disc_grid(disc, turn, spec, rng, 0.025), spec)
    lesson.pixels = _cut_short(another_camera(lesson.pixels, rng, 0.9), spec, rng)
    lesson.scores = {"right_eye": _right_eye(example, turn)}
    if labels_are_shape:
        points = disc.points @ turn.T
        lesson.scores |= _tilt_scores(shape_tilt(points)) | {"ovality": 10 * (ellipse_shape(points)[0] - 0.85)}
    elif example.tilted is not None:
        lesson.scores |= _tilt_scores(float(example.tilted))
    return lesson


def as_sevastopolsky(source: Source, spec: NetworkSpec, rng: Generator) -> Lesson:
    """The paper's random rotations, zooms, shifts and flips, then CLAHE."""
    assert source.outlines is not None
    turn, extent = _turn(rng, 30, upside_down=0.5), len(source.pixels)
    if spec.view == "disc":
        grid = _disc_grid(source.outlines.disc, turn, spec, rng, 0.05)
    else:
        grid = _grid(turn, extent * rng.uniform(0.4, 0.6, 2), extent * rng.uniform(0.8, 1.2), spec.width)
    lesson = _render(source, grid, spec, stride=1)
    lesson.pixels = enhance(spec, lesson.pixels)
    return lesson


def as_cho(source: Source, spec: NetworkSpec, rng: Generator) -> Lesson:
    """The paper's mirroring, lighting bias of 0.8 to 1.2, and 0 to 4 added levels."""
    pixels = source.pixels[:, :: rng.choice([-1, 1])] * rng.uniform(0.8, 1.2) + rng.uniform(0, 4)
    return Lesson(pixels.clip(0, 255).astype(np.uint8), scores=_tilt_scores(float(bool(source.example.tilted))))
