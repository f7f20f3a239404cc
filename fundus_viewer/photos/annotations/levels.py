"""From a mask's pixels to its disc and cup, whatever their colours or numbers."""

from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.marks import KINDS
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.photos.annotations.drawing import Shape
from fundus_viewer.photos.masks import MaskError

OUR_LEVELS = [0, KINDS["disc"].mask_level, KINDS["cup"].mask_level]
SAMPLED_SIDE, MOST_COUNTED = 600, 10  # a mask's colours are found on so many pixels a side, and up to so many
LEAST_PLATEAU = 0.005  # of the flat pixels
LEAST_SURROUNDED = 0.8  # of the cup, by the rim's convex hull
FLAT, SAME_COLOUR = 0.03, 0.12  # shares of the mask's range
LEAST_SOLIDITY = 0.85  # of a shape's convex hull; under this it is no disc
LARGEST_HOLE, LARGEST_CUP_OF_OURS = 0.88, 0.995  # of the disc's area; past this the rim is a drawn line


class _Colouring(NamedTuple):
    """Of the box around all that is not background."""

    colours: np.ndarray  # the background first
    distances: np.ndarray  # from each of them, for each pixel
    corner: tuple[int, int]


def disc_and_cup(planes: np.ndarray) -> list[Shape]:
    """From rows, columns and channels. The cup is the colour that the other surrounds, or the hole in a rim."""
    colours, distances, corner = _colouring(planes)
    labels = distances.argmin(axis=0)
    if len(colours) == 1:
        raise MaskError("it is blank")
    if len(colours) == 2:
        return [_shape("disc", labels > 0, corner)]
    if len(colours) > 3:
        raise MaskError(f"it has {len(colours)} colours or grey levels, and not two or three")
    background, *levels = colours[:, 0].tolist()
    is_ours = [background, *sorted(levels)] == OUR_LEVELS
    in_cup, rim = _cup_and_rim(labels, is_ours)
    in_disc = in_cup | (distances[rim] < distances[0])
    if in_cup.sum() > (LARGEST_CUP_OF_OURS if is_ours else LARGEST_HOLE) * in_disc.sum():
        raise MaskError("one of its colours is only a line around the other; save the disc without that edge")
    return [_shape("disc", in_disc, corner)._replace(hole=None), _shape("cup", in_cup, corner)]


def one_part(planes: np.ndarray, label: str) -> list[Shape]:
    """Nothing for a blank one."""
    colours, distances, corner = _colouring(planes)
    if len(colours) > 2:
        raise MaskError(f"a mask of the {label} alone must have two levels, and this has {len(colours)}")
    return [_shape(label, distances[1] < distances[0], corner)] if len(colours) == 2 else []


def _colouring(planes: np.ndarray) -> _Colouring:
    border = np.concatenate([planes[0], planes[-1], planes[:, 0], planes[:, -1]])
    background = _by_frequency(border)[0]
    differs = (planes != background).any(axis=2)
    left, top, width, height = cv2.boundingRect(differs.astype(np.uint8))
    window = planes[top : top + height, left : left + width].astype(np.float32) - background.astype(np.float32)
    window = np.pad(window, ((2, 2), (2, 2), (0, 0)))
    colours = _plateaus(window).astype(np.float32)
    distances = np.array([np.abs(window - colour).sum(axis=2) for colour in colours])
    return _Colouring(colours + background, distances, (left - 2, top - 2))


def _by_frequency(pixels: np.ndarray) -> np.ndarray:
    """The distinct colours, the commonest first."""
    pixels = np.ascontiguousarray(pixels)
    as_one_value = pixels.view(f"V{pixels.itemsize * pixels.shape[1]}").ravel()
    _, firsts, counts = np.unique(as_one_value, return_index=True, return_counts=True)
    return pixels[firsts[np.argsort(-counts, kind="stable")]]


def _plateaus(window: np.ndarray) -> np.ndarray:
    """The colours that fill an area, zero first. Smoothing and JPEG add others, but only along the edges."""
    step = max(window.shape) // SAMPLED_SIDE + 1
    sample = np.ascontiguousarray(window[::step, ::step])
    pixels, reach = sample.reshape(-1, sample.shape[2]), np.abs(window).max()
    colours = [np.zeros(window.shape[2])]
    if len(exact := _by_frequency(pixels)) <= 3:
        return np.array(colours + [colour for colour in exact if colour.any()])

    def unlike(some: np.ndarray, colour: np.ndarray) -> np.ndarray:
        return some[np.abs(some - colour).max(axis=1) > SAME_COLOUR * reach]

    steepness = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).reshape(pixels.shape)
    flat = unlike(pixels[steepness.max(axis=1) <= FLAT * reach], colours[0])
    least, unexplained = max(LEAST_PLATEAU * len(flat), 4), unlike(pixels, colours[0])
    while len(flat) >= least and len(colours) < MOST_COUNTED:
        colours.append(_by_frequency(flat)[0])
        flat, unexplained = unlike(flat, colours[-1]), unlike(unexplained, colours[-1])
    if len(colours) == 1 or len(unexplained) > len(pixels) / 2:
        raise MaskError("it has no areas of one colour, as a mask has")
    return np.array(colours)


def _cup_and_rim(labels: np.ndarray, is_ours: bool) -> tuple[np.ndarray, int]:
    """The cup's pixels and the rim's label. In our own encoding, a cup may take most of the disc's edge."""
    depth = _depth(labels > 0)
    bodies = {label: _body(labels == label) for label in (1, 2)}
    rim, cup = sorted(bodies, key=lambda label: depth[bodies[label]].sum() / max(bodies[label].sum(), 1))
    hull = cv2.convexHull(cv2.findNonZero((labels == rim).astype(np.uint8)))
    surrounded = cv2.fillConvexPoly(np.zeros(labels.shape, np.uint8), hull, (1,))[bodies[cup]].mean()
    if surrounded < (LEAST_SURROUNDED / 4 if is_ours else LEAST_SURROUNDED):
        raise MaskError("it is ambiguous: neither of its two colours surrounds the other")
    return bodies[cup], rim


def _body(inside: np.ndarray) -> np.ndarray:
    """Without what is much thinner than its thickest part: a smoothed edge passes through other colours."""
    depth = _depth(inside)
    thin = 0.3 * depth.max()
    return inside & (_depth(depth <= thin) <= 1.5 * thin + 2)


def _depth(inside: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 5)


def _shape(label: str, inside: np.ndarray, corner: tuple[int, int]) -> Shape:
    """The largest region, with its hole if it has one that could be a cup."""
    contours, hierarchy = cv2.findContours(inside.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parents = hierarchy[0, :, 3]
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    largest, *others = sorted(np.flatnonzero(parents < 0).tolist(), key=lambda number: -areas[number])
    if others and areas[others[0]] > 0.25 * areas[largest]:
        raise MaskError(f"it is ambiguous: its {label} lies in two separate places")
    if label != "cup" and areas[largest] < LEAST_SOLIDITY * cv2.contourArea(cv2.convexHull(contours[largest])):
        raise MaskError("its disc is open on one side, like a rim with a gap; fill it, and give the cup a colour")
    filled = cv2.drawContours(np.zeros(inside.shape, np.uint8), contours, largest, (1,), cv2.FILLED) > 0
    hole = Outline.from_mask(filled & ~inside)
    outline = Outline.from_mask(filled)
    assert outline is not None
    if hole and hole.area > LARGEST_HOLE * outline.area:
        raise MaskError(f"its {label} is drawn as a line; fill it")
    has_hole = hole is not None and hole.area > 0.01 * outline.area
    return Shape(
        label, outline.transformed(shift=corner), hole.transformed(shift=corner) if hole and has_hole else None
    )
