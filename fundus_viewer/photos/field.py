"""The lit field of view in a photo: where it lies, whether there are two, and whether it is stretched."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fundus_viewer.anatomy.outline import Box, Floats
from fundus_viewer.photos.backdrop import without_backdrop, without_haze
from fundus_viewer.photos.photo import Photo

SKETCH_SIDE = 256
LEAST_SHARE_OF_A_PICTURE = 0.15  # of the largest one's area
MIN_STRETCH = 1.05  # real apertures and the fit differ from a circle by less


@dataclass(frozen=True, eq=False)
class Field:
    box: Box
    edge: Floats  # convex polygon, in the photo's pixels
    stretch: float = 1.0
    in_colour: bool = True
    is_bluer_than_red: bool = False  # as no fundus is, unless its channels have been swapped
    is_on_a_sheet: bool = False  # of three or more

    def clearance(self, points: Floats) -> Floats:
        """Each point's distance to the field's edge; negative outside."""
        start = self.edge
        along = np.roll(start, -1, axis=0) - start
        inward = along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
        return np.asarray((points @ inward.T - (start * inward).sum(axis=1)).min(axis=1))


def find_fields(photo: Photo, region: Box | None = None) -> list[Field]:
    """The field, or two from left to right when the region holds two pictures. Of a sheet, the largest."""
    region = region or photo.box
    step = max(region.width, region.height) / SKETCH_SIDE
    size = max(round(region.width / step), 1), max(round(region.height / step), 1)
    sketch = photo.cut(region, *size)
    lit = _lit(sketch)
    parts = _largest_first(lit)
    if parts:
        inner = without_backdrop(lit, sketch) if _is_rectangle(parts[0]) else without_haze(lit, sketch)
        if inner is not lit:
            lit, parts = inner, _largest_first(inner)
    if not parts or cv2.contourArea(parts[0]) < 0.02 * lit.size:
        parts = [_whole_frame(*size)]
    large = [part for part in parts if _is_a_picture(part, beside=parts[0])]
    if len(large) == 1:
        large = _split_at_waist(large[0])
    scale = np.array([region.width / size[0], region.height / size[1]])
    if (one_of_many := large[0] if len(large) > 2 else _largest_of_touching(lit, parts)) is not None:
        return [replace(_field(one_of_many, sketch, scale, region), is_on_a_sheet=True)]
    fields = [_field(part, sketch, scale, region) for part in large]
    return sorted(fields, key=lambda field: field.box.left + field.box.top)


def _largest_first(lit: np.ndarray) -> list[np.ndarray]:
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sorted(contours, key=cv2.contourArea)[::-1]


def _is_rectangle(part: np.ndarray) -> bool:
    """Such as a crop, a window on a screen, or a photo with its own surround on a page."""
    _, _, width, height = cv2.boundingRect(part)
    return cv2.contourArea(part) > 0.95 * (width - 1) * (height - 1)


def _is_a_picture(part: np.ndarray, beside: np.ndarray) -> bool:
    """Much smaller than the largest, it has to be round. Smaller still, it is a thumbnail."""
    share = cv2.contourArea(part) / max(cv2.contourArea(beside), 1)
    _, _, width, height = cv2.boundingRect(part)
    is_round = 0.72 < cv2.contourArea(part) / (width * height) < 0.93 and 0.7 < width / height < 1.4
    return part is beside or share >= 0.6 or (share >= LEAST_SHARE_OF_A_PICTURE and is_round)


def _largest_of_touching(lit: np.ndarray, parts: list[np.ndarray]) -> np.ndarray | None:
    """Its outline, where three or more are of about its size, and may touch."""
    area = cv2.contourArea(parts[0])
    if len(parts) == 1 and area > 0.95 * cv2.contourArea(cv2.convexHull(parts[0])):
        return None
    # A dark macula is filled in; the gap between four fields is not.
    edges, _ = cv2.findContours(lit, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    specks = [hole for hole in edges if cv2.contourArea(hole) < 0.02 * area]
    depths = cv2.distanceTransform(
        np.pad(cv2.drawContours(lit.copy(), specks, -1, (1,), cv2.FILLED), 1), cv2.DIST_L2, 3
    )
    _, radius, _, centre = cv2.minMaxLoc(depths[1:-1, 1:-1])
    with_background, _ = cv2.connectedComponents((depths > 0.7 * radius).astype(np.uint8))
    if with_background - 1 < 3:
        return None
    [circle, *_] = _largest_first(cv2.circle(np.zeros_like(lit), centre, round(radius), (1,), cv2.FILLED))
    return circle


def _whole_frame(width: int, height: int) -> np.ndarray:
    """As an OpenCV contour."""
    corners = [(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)]
    return np.array(corners, np.int32).reshape(-1, 1, 2)


def _lit(sketch: np.ndarray) -> np.ndarray:
    """Where the picture differs from its surround, which may be black, grey or white."""
    brightness = cv2.max(cv2.max(sketch[..., 0], sketch[..., 1]), sketch[..., 2])
    first_and_last = [0, -1] if min(sketch.shape[:2]) < 5 else [2, -3]  # inside any thin frame
    corners = sketch[np.ix_(first_and_last, first_and_last)]
    surround = np.median(corners.reshape(-1, 3), axis=0)
    if surround.min() > 235:
        lit = cv2.min(cv2.min(sketch[..., 0], sketch[..., 1]), sketch[..., 2]) < 235
    else:
        black = surround.max() if surround.max() < 60 and np.ptp(surround) < 10 else 0
        lit = brightness > black + 3 + 0.04 * (np.percentile(brightness[::4, ::4], 90) - black)
    # Opening drops burned-in text and the camera's orientation notch.
    return cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))


def _split_at_waist(part: np.ndarray) -> list[np.ndarray]:
    """Two round fields that touch make one shape with a narrow waist."""
    along, across = part[:, 0].T
    if np.ptp(along) < np.ptp(across):
        along, across = across, along
    middle = along.min() + (np.ptp(along) + 1) // 2
    waist = across[np.abs(along - middle) <= 1]
    if np.ptp(along) < 1.5 * np.ptp(across) or not waist.size or np.ptp(waist) > 0.8 * np.ptp(across):
        return [part]
    halves = [part[along < middle], part[along >= middle]]
    return halves if all(map(len, halves)) else [part]


def _field(part: np.ndarray, sketch: np.ndarray, scale: Floats, region: Box) -> Field:
    left, top, width, height = cv2.boundingRect(part)
    origin = np.array(region.corner)
    hull = cv2.convexHull(part)[:, 0] + 0.5
    # Boundary pixels' centres lie half a pixel inside the true edge.
    edge = (hull + 0.5 * np.sign(hull - (left + width / 2, top + height / 2))) * scale + origin
    sparse = sketch[top : top + height : 4, left : left + width : 4]
    red, green, blue = sparse.mean(axis=(0, 1))
    in_colour, is_bluer_than_red = _is_in_colour(sparse), bool(blue > 1.15 * red and blue > green)
    box = Box(*((left, top) * scale + origin).tolist(), *((width, height) * scale).tolist())
    return Field(box, edge, _stretch(part[:, 0].astype(float), scale), in_colour, is_bluer_than_red)


def _is_in_colour(field: np.ndarray) -> bool:
    """By most of its pixels, since a grey picture may bear a coloured label."""
    red, green, blue = field.reshape(-1, 3).T.astype(int)
    is_lit = np.maximum(red, green) > 4
    is_coloured = (red > 0.4 * green) & (abs(red - green) + abs(green - blue) > 2)
    return bool((is_coloured & is_lit).sum() > 0.3 * is_lit.sum())


def _stretch(boundary: Floats, scale: Floats) -> float:
    """Width over height of the upright ellipse through the boundary's curved parts; 1 unless that is certain."""
    low, high = boundary.min(axis=0), boundary.max(axis=0)
    curved = boundary[((boundary > low + 2) & (boundary < high - 2)).all(axis=1)]
    if len(curved) < 0.25 * len(boundary) or len(curved) < 60:
        return 1.0
    x, y = ((curved[::2] - (low + high) / 2) * scale).T
    terms = np.column_stack([x * x, y * y, x, y])
    kept = np.ones(len(terms), bool)
    for _ in range(3):  # each round drops the 15% that fit worst, such as a notch
        fit = np.linalg.lstsq(terms[kept], np.ones(kept.sum()), rcond=None)[0]
        misses = np.abs(terms @ fit - 1)
        kept = misses <= np.sort(misses)[int(0.85 * len(misses))]
    if min(fit[:2]) <= 0 or misses[kept].max() > 0.02:
        return 1.0
    stretch = float(np.sqrt(fit[1] / fit[0]))
    return stretch if MIN_STRETCH < max(stretch, 1 / stretch) < 2.2 else 1.0
