"""Outlines and boxes in a photo's own pixels.

The one pixel convention: the pixel in row i and column j covers x from j to j + 1 and y from i
to i + 1, and belongs to an outline when its centre (j + 0.5, i + 0.5) lies inside.
"""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fundus_viewer.anatomy.polygons import Floats as Floats
from fundus_viewer.anatomy.polygons import Polygons

Pixels = NDArray[np.uint8]
Point = tuple[float, float]

RAYS = 96
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_COSINES, _SINES = np.cos(ANGLES), np.sin(ANGLES)
DIRECTIONS = np.column_stack([_COSINES, _SINES])
MIN_RADIUS = 0.25
_CENTRE = struct.Struct("<2d")
_STORED = np.dtype([("centre", "<f8", 2), ("radii", "<f4", RAYS)])  # then a byte for each pin


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> "Box":
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def corner(self) -> Point:
        return self.left, self.top

    @property
    def size(self) -> Point:
        return self.width, self.height

    def contains(self, point: Point) -> bool:
        return 0 <= point[0] - self.left <= self.width and 0 <= point[1] - self.top <= self.height

    def scaled(self, factor: float) -> "Box":
        return Box(*(side * factor for side in self))


@dataclass(frozen=True)
class Outline:
    """A closed polygon with one vertex on each of `RAYS` evenly spaced rays from a centre.

    Positive radii cannot cross each other, so no edit can tangle an outline.
    `pins` are the rays that a grader has placed; later drags leave them where they are.
    """

    centre: Point
    radii: Floats
    pins: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        # Single precision is what the study stores, so a saved outline equals the one on screen.
        radii = np.maximum(self.radii, MIN_RADIUS).astype(np.float32)
        radii.flags.writeable = False
        object.__setattr__(self, "radii", radii)
        object.__setattr__(self, "centre", (float(self.centre[0]), float(self.centre[1])))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outline) and self.centre == other.centre and np.array_equal(self.radii, other.radii)

    def __hash__(self) -> int:
        return hash((self.centre, self.radii.tobytes()))

    @classmethod
    def ellipse(cls, centre: Point, width: float, height: float, degrees: float = 0) -> "Outline":
        """An ellipse, turned clockwise on screen by `degrees`."""
        turned = ANGLES - np.radians(degrees)
        return cls(centre, 1 / np.hypot(2 * np.cos(turned) / width, 2 * np.sin(turned) / height))

    @classmethod
    def from_points(cls, points: ArrayLike, centre: Point | None = None) -> "Outline":
        """The polygon as seen from `centre`, which defaults to its centroid."""
        polygon = np.asarray(points, float)
        centre = centre or centroid(polygon)
        [radii] = Polygons.one(polygon).radii(np.array([centre]), RAYS)
        return cls(centre, radii)

    @classmethod
    def from_mask(cls, mask: NDArray[np.bool_]) -> "Outline | None":
        """The outline of the mask's largest part, or None for an empty mask."""
        parts, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not parts:
            return None
        largest = max(parts, key=cv2.contourArea)
        left, top, width, height = cv2.boundingRect(largest)
        filled = np.zeros((height, max(width, 3)), np.float32)  # OpenCV takes two columns for a list of points
        cv2.drawContours(filled, [largest], 0, (1,), cv2.FILLED, offset=(-left, -top))
        x, y = centre_of_mass(filled)
        samples, step = along_rays(filled, (x, y), float(np.hypot(width, height)), 2 * max(width, height, 32))
        return cls((x + left, y + top), samples.sum(axis=1) * step)

    @classmethod
    def means(cls, groups: Sequence[Sequence["Outline"]], absent: Sequence[int]) -> list["Outline"]:
        """Each is seen from its centroid. An absent outline counts as one of no size."""
        polygons = OutlineStack.of([outline for group in groups for outline in group]).polygons()
        centroids, sizes = polygons.centroids, np.array([len(group) for group in groups])
        starts = sizes.cumsum() - sizes
        centres = np.add.reduceat(centroids, starts) / sizes[:, None]
        radii = np.add.reduceat(polygons.radii(centroids, RAYS), starts) / (sizes + absent)[:, None]
        radii = np.maximum(radii, MIN_RADIUS).astype(np.float32)
        radii.flags.writeable = False
        return list(map(cls._as_it_is, map(tuple, centres.tolist()), radii))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Outline":
        radii = np.frombuffer(stored, "<f4", RAYS, offset=_CENTRE.size)
        return cls._as_it_is(_CENTRE.unpack_from(stored), radii, tuple(stored[_STORED.itemsize :]))

    @classmethod
    def _as_it_is(cls, centre: Point, radii: Floats, pins: tuple[int, ...] = ()) -> "Outline":
        """Of values that `__post_init__` would not change. A large study makes a million of these."""
        outline = object.__new__(cls)
        vars(outline).update(centre=centre, radii=radii, pins=pins)
        return outline

    def to_bytes(self) -> bytes:
        return np.array((self.centre, self.radii), _STORED).tobytes() + bytes(self.pins)

    @cached_property
    def points(self) -> Floats:
        return self.centre + self.radii[:, None] * DIRECTIONS

    @cached_property
    def box(self) -> Box:
        (left, top), (right, bottom) = self.points.min(axis=0).tolist(), self.points.max(axis=0).tolist()
        return Box(left, top, right - left, bottom - top)

    @property
    def poles(self) -> Floats:
        """The highest point and the lowest."""
        heights = self.points[:, 1]
        return self.points[[heights.argmin(), heights.argmax()]]

    @property
    def diameter(self) -> float:
        return max(self.box.width, self.box.height)

    @property
    def area(self) -> float:
        """The sum of the triangles between neighbouring rays."""
        radii = self.radii.astype(float)
        neighbour_products = radii[:-1] @ radii[1:] + radii[-1] * radii[0]
        return float(neighbour_products * np.sin(2 * np.pi / RAYS) / 2)

    def transformed(self, scale: Point = (1, 1), shift: Point = (0, 0)) -> "Outline":
        """Scaled about the origin, then shifted."""
        centre = self.centre[0] * scale[0] + shift[0], self.centre[1] * scale[1] + shift[1]
        if scale[0] == scale[1] > 0:
            return Outline(centre, self.radii * scale[0], self.pins)
        return Outline.from_points(self.points * scale + shift, centre)

    def transposed(self) -> "Outline":
        return Outline.from_points(self.points[:, ::-1], self.centre[::-1])

    def depth(self, x: Floats, y: Floats) -> Floats:
        """How far inside the outline each point lies along its ray; negative outside."""
        dx, dy = x - self.centre[0], y - self.centre[1]
        position = np.arctan2(dy, dx) * (RAYS / (2 * np.pi)) + RAYS  # in rays; the extra turn keeps it positive
        ray = position.astype(np.intp)
        radii = np.tile(self.radii, 2)
        radius = radii[ray] + (position - ray) * (radii[ray + 1] - radii[ray])
        return radius - np.sqrt(dx * dx + dy * dy)

    def depth_at(self, point: Point) -> float:
        return float(self.depth(np.array([point[0]]), np.array([point[1]]))[0])

    def is_around(self, other: "Outline") -> bool:
        """Whether the other's middle lies within this one's box. The first test spares most the boxes."""
        return math.dist(self.centre, other.centre) < self.radii[0] / 4 or self.box.contains(other.box.centre)

    def paint(self, mask: Pixels, level: int) -> None:
        """Set the pixels of `mask` that belong to this outline."""
        box = self.box
        left, top = max(int(box.left), 0), max(int(box.top), 0)
        right, bottom = max(int(box.left + box.width) + 2, 0), max(int(box.top + box.height) + 2, 0)
        window = mask[top:bottom, left:right]
        x = np.arange(window.shape[1], dtype=np.float32) + (left + 0.5)
        y = np.arange(window.shape[0], dtype=np.float32) + (top + 0.5)
        window[self.depth(x[None], y[:, None]) >= 0] = level


class OutlineStack(NamedTuple):
    """Many outlines as two arrays, with a row for each."""

    centres: Floats
    radii: Floats

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> "OutlineStack":
        return cls(np.array([each.centre for each in outlines]), np.array([each.radii for each in outlines]))

    @classmethod
    def from_bytes(cls, stored: Sequence[bytes]) -> "OutlineStack":
        """Of outlines without pins."""
        records = np.frombuffer(b"".join(stored), _STORED)
        return cls(records["centre"], records["radii"])

    def to_bytes(self) -> list[bytes]:
        records = np.empty(len(self.radii), _STORED)
        records["centre"], records["radii"] = self
        return records.view(f"V{_STORED.itemsize}").tolist()

    def with_radii(self, radii: Floats) -> "OutlineStack":
        """In single precision, as an `Outline` has them."""
        return OutlineStack(self.centres, np.maximum(radii, MIN_RADIUS).astype(np.float32))

    def surely_contains(self, inner: "OutlineStack", share: float) -> np.ndarray:
        """For each, whether the inner outline stays within that share of its least radius."""
        off_centre = np.hypot(*(inner.centres - self.centres).T)
        return inner.radii.max(axis=1) + off_centre <= share * self.radii.min(axis=1)

    def polygons(self) -> Polygons:
        radii = self.radii.astype(float)
        return Polygons(self.centres[:, :1] + radii * _COSINES, self.centres[:, 1:] + radii * _SINES)


def centroid(polygon: Floats) -> Point:
    moments = cv2.moments((polygon - polygon[0]).astype(np.float32))
    if abs(moments["m00"]) < 1e-6:
        return float(polygon[:, 0].mean()), float(polygon[:, 1].mean())
    return moments["m10"] / moments["m00"] + polygon[0, 0], moments["m01"] / moments["m00"] + polygon[0, 1]


def centre_of_mass(weights: Floats) -> Point:
    moments = cv2.moments(weights)
    return moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5


def crossings(polygon: Floats, origin: Point, directions: Floats) -> Floats:
    """The distance at which each ray (rows) meets each edge (columns); NaN where it does not."""
    start = polygon - origin
    end = np.roll(start, -1, axis=0)
    # An edge crosses a ray's line where its two ends lie on different sides of it.
    normals = directions[:, ::-1] * (-1, 1)
    side_start, side_end = normals @ start.T, normals @ end.T
    rays, edges = np.nonzero((side_start <= 0) != (side_end <= 0))
    share = side_start[rays, edges] / (side_start[rays, edges] - side_end[rays, edges])
    along = ((start[edges] + share[:, None] * (end - start)[edges]) * directions[rays]).sum(axis=1)
    distances = np.full(side_start.shape, np.nan)
    distances[rays, edges] = np.where(along >= 0, along, np.nan)
    return distances


def along_rays(image: Floats, centre: Point, reach: float, count: int, outside: float = 0) -> tuple[Floats, float]:
    """`count` evenly spaced samples of the image on each ray, and the distance between them."""
    step = reach / count
    distances = (np.arange(count, dtype=np.float32) + 0.5) * step
    # OpenCV counts from the first pixel's centre.
    x = np.outer(DIRECTIONS[:, 0], distances).astype(np.float32) + float(centre[0] - 0.5)
    y = np.outer(DIRECTIONS[:, 1], distances).astype(np.float32) + float(centre[1] - 0.5)
    samples = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT, borderValue=(outside,))
    return np.asarray(samples, np.float32), step


def ellipse_shape(points: Floats) -> tuple[float, float]:
    """One polygon's ovality and lean."""
    shapes = Polygons.one(points).shapes()
    return shapes.ovalities.item(), shapes.leans.item()


def overlap_area(a: Outline, b: Outline) -> float:
    import shapely

    return float(shapely.Polygon(a.points).intersection(shapely.Polygon(b.points)).area)


def dice(a: Outline | None, b: Outline | None) -> float:
    """Twice the overlap over the summed areas; two missing outlines agree."""
    if a is None or b is None:
        return float(a is b)
    return 2 * overlap_area(a, b) / (a.area + b.area)
