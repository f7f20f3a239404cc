"""Disc crops with outlines drawn on them, and the colours that every picture and the window share."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.outline import Box, Outline, Pixels
from fundus_viewer.files import written_aside
from fundus_viewer.photos.photo import Photo

Colour = tuple[int, int, int]
# They differ in lightness and along the blue axis, so they stay apart with any colour blindness, and from the retina.
DISC_COLOUR: Colour = (120, 255, 235)
CUP_COLOUR: Colour = (30, 90, 255)
REFERENCE_COLOUR: Colour = (255, 255, 255)
_SUBPIXEL_BITS = 4


def disc_box(disc: Outline, diameters: float = 1.8) -> Box:
    return Box.around(disc.box.centre, diameters * disc.diameter, diameters * disc.diameter)


def overlay(photo: Photo, box: Box, side: int, outlines: Outlines | None, reference: Outlines | None = None) -> Pixels:
    """A square picture of the box. A reference, such as a person's outlines, is drawn dashed in white."""
    picture = photo.cut(box, side, side)
    draw_outlines(picture, box, outlines, reference)
    return picture


def draw_outlines(picture: Pixels, box: Box, outlines: Outlines | None, reference: Outlines | None = None) -> None:
    thickness = max(round(len(picture) / 300), 2)

    def fixed_point(outline: Outline) -> np.ndarray:
        points = (outline.points - box[:2]) / box[2:] * picture.shape[1::-1] - 0.5
        return np.asarray((points * 2**_SUBPIXEL_BITS).round(), np.int32)

    for outline in (reference.disc, reference.cup) if reference else ():
        if outline:
            dashes = list(fixed_point(outline).reshape(-1, 3, 2)[:, :2].copy())
            cv2.polylines(picture, dashes, False, REFERENCE_COLOUR, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    for outline, colour in ((outlines.disc, DISC_COLOUR), (outlines.cup, CUP_COLOUR)) if outlines else ():
        if outline:
            cv2.polylines(picture, [fixed_point(outline)], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def captioned(picture: Pixels, caption: str) -> Pixels:
    result = np.pad(picture, ((0, 22), (1, 1), (0, 0)))
    cv2.putText(result, caption, (4, len(result) - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (230, 230, 230), 1, cv2.LINE_AA)
    return result


def tiled(pictures: Sequence[Pixels], columns: int) -> Pixels:
    padded = [*pictures, *[np.zeros_like(pictures[0])] * (-len(pictures) % columns)]
    return np.vstack([np.hstack(padded[start : start + columns]) for start in range(0, len(padded), columns)])


def write_picture(path: Path, picture: Pixels) -> None:
    with written_aside(path, durable=False) as scratch:
        Image.fromarray(picture).save(scratch, quality=92)
