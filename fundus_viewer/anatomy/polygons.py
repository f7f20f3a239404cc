"""The geometry of many polygons at once. A style redraws every eye of a study, so one at a time is too slow."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


class Shapes(NamedTuple):
    """A value for each polygon. The ellipse is the one with the polygon's second moments."""

    areas: Floats
    centroids: Floats
    ovalities: Floats  # the ellipse's short axis over its long one
    leans: Floats  # of the long axis, in degrees from vertical; positive when its top points to the image's right


class Polygons(NamedTuple):
    """A row for each polygon, and a column for each vertex."""

    x: Floats
    y: Floats

    @classmethod
    def one(cls, points: Floats) -> "Polygons":
        return cls(points[None, :, 0], points[None, :, 1])

    @property
    def widths(self) -> Floats:
        return np.ptp(self.x, axis=1)

    @property
    def heights(self) -> Floats:
        return np.ptp(self.y, axis=1)

    @property
    def areas(self) -> Floats:
        _, _, triangles = self._fan()
        return np.abs(triangles.sum(axis=1))

    @property
    def centroids(self) -> Floats:
        (x, y), (next_x, next_y), triangles = self._fan()
        sums = np.column_stack([np.vecdot(triangles, x + next_x), np.vecdot(triangles, y + next_y)])
        return self._first_vertices + sums / (3 * triangles.sum(axis=1, keepdims=True))

    def narrowed(self, stretches: Floats) -> "Polygons":
        return Polygons(self.x / stretches[:, None], self.y)

    def seen_from(self, origins: Floats) -> "Polygons":
        return Polygons(self.x - origins[:, :1], self.y - origins[:, 1:])

    def following(self) -> "Polygons":
        """In each vertex's place, the next one."""
        return Polygons(_following(self.x), _following(self.y))

    def shapes(self) -> Shapes:
        (x, y), (next_x, next_y), triangles = self._fan()
        areas = triangles.sum(axis=1)

        def mean(of_triangles: Floats) -> Floats:
            return np.vecdot(triangles, of_triangles) / areas

        sum_x, sum_y = x + next_x, y + next_y
        centre_x, centre_y = mean(sum_x) / 3, mean(sum_y) / 3
        xx = mean(x * x + next_x * sum_x) / 6 - centre_x**2
        yy = mean(y * y + next_y * sum_y) / 6 - centre_y**2
        xy = mean(x * y + next_x * next_y + sum_x * sum_y) / 12 - centre_x * centre_y
        gap = np.hypot(xx - yy, 2 * xy)
        return Shapes(
            areas=np.abs(areas),
            centroids=self._first_vertices + np.column_stack([centre_x, centre_y]),
            ovalities=np.sqrt(np.maximum(xx + yy - gap, 0) / (xx + yy + gap)),
            leans=np.degrees(np.arctan2(-2 * xy, yy - xx) / 2),
        )

    def radii(self, origins: Floats, rays: int) -> Floats:
        """Where each of so many evenly spaced rays leaves its polygon for good; 0 for a ray that misses it.

        The first ray points to the image's right, and they go on clockwise. Each edge meets just the rays
        that lie between its two ends.
        """
        x, y = relative = self.seen_from(origins)
        next_x, next_y = relative.following()
        turns = x * next_y - y * next_x
        # Without the nudge, rounding would decide on which side of a ray a vertex lies that is right on it.
        ray_after = np.ceil(np.arctan2(y, x) * (rays / (2 * np.pi)) - 1e-7).astype(np.intp)
        steps = _following(ray_after) - ray_after
        is_clockwise = turns > 0
        firsts = np.where(is_clockwise, ray_after, ray_after + steps).ravel()
        counts = np.where(is_clockwise, steps, -steps).ravel()
        counts[counts < 0] += rays
        counts[turns.ravel() == 0] = 0
        turns[turns == 0] = 1

        # From here on, there is a value for each meeting of an edge and a ray.
        edge = np.repeat(np.arange(counts.size), counts)
        ray = np.arange(edge.size) + (firsts + counts - counts.cumsum())[edge]
        cosines, sines, wrapped = _rays(rays)
        nearness = ((next_y - y) / turns).take(edge) * cosines[ray] - ((next_x - x) / turns).take(edge) * sines[ray]
        polygon = np.repeat(np.arange(len(x)), counts.reshape(x.shape).sum(axis=1))
        distances = np.zeros(len(x) * rays)
        np.maximum.at(distances, polygon * rays + wrapped[ray], 1 / nearness)
        return distances.reshape(-1, rays)

    @property
    def _first_vertices(self) -> Floats:
        return np.column_stack([self.x[:, 0], self.y[:, 0]])

    def _fan(self) -> tuple["Polygons", "Polygons", Floats]:
        """Each edge's start and end as seen from the first vertex, and the signed area between the three."""
        start = self.seen_from(self._first_vertices)
        end = start.following()
        return start, end, (start.x * end.y - start.y * end.x) / 2


def _following(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[:, 1:], values[:, :1]], axis=1)


@cache
def _rays(count: int) -> tuple[Floats, Floats, np.ndarray]:
    """Cosines, sines and numbers, for two turns: an edge's rays may run on past the last, or begin before the first."""
    numbers = np.tile(np.arange(count), 2)
    angles = numbers * 2 * np.pi / count
    return np.cos(angles), np.sin(angles), numbers
