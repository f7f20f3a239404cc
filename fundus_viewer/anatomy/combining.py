"""Putting marks together, so that what belongs inside the disc stays there."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import shapely

from fundus_viewer.anatomy.marks import KINDS, Geometry, Marks
from fundus_viewer.anatomy.outline import DIRECTIONS, MIN_RADIUS, Outline, OutlineStack, crossings

MIN_DISC_RADIUS = 3.0


def average_marks(gradings: Sequence[Marks]) -> Marks:
    [mean] = averages([gradings])
    return mean


def averages(eyes: Sequence[Sequence[Marks]]) -> list[Marks]:
    """For each eye, the mean of each kind among the gradings that know it."""
    drawn: list[dict[str, Geometry]] = [{} for _ in eyes]
    for name, kind in KINDS.items():
        groups = {number: [each for marks in eye if (each := marks.get(name))] for number, eye in enumerate(eyes)}
        if groups := {number: group for number, group in groups.items() if group}:
            absent = [sum(name in marks.absent for marks in eyes[number]) for number in groups]
            for number, mean in zip(groups, kind.geometry.means(list(groups.values()), absent), strict=True):
                drawn[number][name] = mean
    means = [
        Marks.of(of_eye, absent={name for marks in eye for name in marks.absent} - of_eye.keys())
        for of_eye, eye in zip(drawn, eyes, strict=True)
    ]
    for number in _near_the_edge(means):
        means[number] = contained(means[number])
    return means


def _near_the_edge(eyes: Sequence[Marks]) -> set[int]:
    """The numbers of those in which something may reach beyond the disc."""
    near: set[int] = set()
    for name in (name for name, kind in KINDS.items() if kind.inside_disc):
        if inner := {number: outline for number, marks in enumerate(eyes) if (outline := marks.outline(name))}:
            discs = OutlineStack.of([eyes[number].disc for number in inner])
            near.update(compress(inner, ~discs.surely_contains(OutlineStack.of(list(inner.values())), share=0.99)))
    return near


def with_outline(marks: Marks | None, name: str, outline: Outline) -> Marks:
    """Without marks so far, the outline is the disc."""
    if name == "disc":
        outline = Outline(outline.centre, np.maximum(outline.radii, MIN_DISC_RADIUS), outline.pins)
    return contained(marks.with_drawn(name, outline)) if marks else Marks(outline)


def contained(marks: Marks) -> Marks:
    for kind, outline in list(marks.outlines()):
        if kind.inside_disc:
            marks = marks.with_drawn(kind.name, _pressed_into(marks.disc, outline))
    return marks


def _pressed_into(disc: Outline, inner: Outline) -> Outline:
    area = shapely.Polygon(disc.points)
    if area.covers(shapely.Polygon(inner.points)):
        return inner
    centre = inner.centre
    core = area.buffer(-max(0.15 * float(disc.radii.min()), 2 * MIN_RADIUS))
    if not core.covers(shapely.Point(centre)):
        centre = shapely.shortest_line(core, shapely.Point(centre)).coords[0]
    limits = np.fmin.reduce(crossings(disc.points, centre, DIRECTIONS), axis=1)
    while True:
        limits = limits * 0.999
        inner = Outline(centre, np.fmin(inner.radii, limits), inner.pins)
        # Between two rays, an edge can still cut a corner of a dented disc.
        edges = shapely.linestrings(np.stack([inner.points, np.roll(inner.points, -1, axis=0)], axis=1))
        outside = ~shapely.covers(area, edges)
        if not outside.any():
            return inner
        limits = np.where(outside | np.roll(outside, 1), 0.98 * inner.radii, limits)
