"""Putting marks together, so that what belongs inside the disc stays there."""

from collections.abc import Sequence

import numpy as np
import shapely

from fundus_viewer.anatomy.marks import KINDS, Geometry, Marks
from fundus_viewer.anatomy.outline import DIRECTIONS, MIN_RADIUS, Outline, crossings

MIN_DISC_RADIUS = 3.0


def average_marks(gradings: Sequence[Marks]) -> Marks:
    """The mean of each kind, among the gradings that know it."""
    drawn: dict[str, Geometry] = {}
    absent = []
    for name, kind in KINDS.items():
        geometries = [geometry for marks in gradings if (geometry := marks.get(name))]
        called_absent = sum(name in marks.absent for marks in gradings)
        if geometries:
            drawn[name] = kind.geometry.mean(geometries, called_absent)
        elif called_absent:
            absent.append(name)
    return contained(Marks.of(drawn, absent))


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
