"""Disc crops with marks drawn on them."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fundus_viewer.anatomy.lesions import Lesion, edges_of
from fundus_viewer.anatomy.marks import Colour, Marks
from fundus_viewer.anatomy.outline import Box, Floats, Outline, Pixels
from fundus_viewer.files import written_aside
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.lettering import shows_lettering
from fundus_viewer.photos.photo import Photo, PhotoError

REFERENCE_COLOUR: Colour = (255, 255, 255)
LESION_COLOUR: Colour = (255, 255, 255)
_SUBPIXEL_BITS = 4
_CAPTION_HEIGHT = 22


def disc_box(disc: Outline, diameters: float = 1.8) -> Box:
    return Box.around(disc.box.centre, diameters * disc.diameter, diameters * disc.diameter)


def in_diagram(marks: Marks, stretch: float, side: float) -> Marks:
    """With the disc around the origin, that large, and any stretch undone."""
    box = marks.disc.box
    scale = side / max(box.width / stretch, box.height)
    return marks.mapped(box, Box.around((0, 0), scale * box.width / stretch, scale * box.height))


def overlay(photo: Photo, box: Box, side: int, marks: Marks | None, reference: Marks | None = None) -> Pixels:
    """A square picture of the box. A reference, such as a person's marks, is drawn dashed in white."""
    picture = photo.cut(box, side, side)
    if reference:
        for _, geometry in reference.drawn():
            points = _in_picture(geometry.points, box, picture)
            for start in range(0, len(points), 3):
                draw_line(picture, points[start : start + 2], REFERENCE_COLOUR, closed=False)
    if marks:
        draw_marks(picture, box, marks)
    return picture


def draw_marks(picture: Pixels, box: Box, marks: Marks) -> None:
    """Onto a picture that shows `box`."""
    for kind, geometry in marks.drawn():
        draw_line(picture, _in_picture(geometry.points, box, picture), kind.colour)


def draw_lesions(picture: Pixels, box: Box, lesions: Sequence[Lesion], disc: Outline) -> None:
    """A spot gets a ring, which hides nothing of it, and its letter."""
    radius = len(picture) / 30
    for lesion in lesions:
        if not lesion.is_spot:
            for edge in edges_of(lesion, disc):
                draw_line(picture, _in_picture(edge, box, picture), LESION_COLOUR)
            continue
        x, y = _in_picture(np.array(lesion.place), box, picture)
        draw_line(picture, Outline.ellipse((x, y), 2 * radius, 2 * radius).points, LESION_COLOUR)
        corner, font = (round(x + radius), round(y - radius)), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, lesion.letter, corner, font, radius / 20, LESION_COLOUR, 2, cv2.LINE_AA)


def draw_line(picture: Pixels, points: Floats, colour: Colour, closed: bool = True) -> None:
    # OpenCV counts from the first pixel's centre, and takes fractions as shifted whole numbers.
    fixed_point = ((points - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    thickness = max(round(len(picture) / 300), 2)
    cv2.polylines(picture, [fixed_point], closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def shareable_picture(photo: Photo, box: Box, side: int, disc: Outline) -> Pixels:
    """Burned-in text mostly sits outside the field, or in a tight crop's corners, so those become black.

    Text nearer the disc raises PhotoError: a blanked name can often still be made out.
    """
    picture = photo.cut(box, side, side)
    field = max(find_fields(photo), key=lambda field: field.box.contains(box.centre))
    in_field, near_disc = np.zeros((2, side, side), np.uint8)
    cv2.fillConvexPoly(in_field, _in_picture(field.edge, box, picture).astype(np.int32), (1,))
    radius = 0.7 * disc.diameter / box.width * side
    cv2.circle(near_disc, (side // 2, side // 2), round(radius), (1,), cv2.FILLED)
    visible = (in_field & near_disc) > 0
    if shows_lettering(picture, visible):
        raise PhotoError("its picture is left out, since text seems to be burned in near the disc")
    return picture * visible[..., None]


def captioned(picture: Pixels, caption: str) -> Pixels:
    result = np.pad(picture, ((0, _CAPTION_HEIGHT), (1, 1), (0, 0)))
    cv2.putText(result, caption, (4, len(result) - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (230, 230, 230), 1, cv2.LINE_AA)
    return result


def tiled(pictures: Sequence[Pixels], columns: int) -> Pixels:
    tiles = list(pictures)
    while len(tiles) % columns:
        tiles.append(np.zeros_like(pictures[0]))
    return np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])


def write_picture(path: Path, picture: Pixels) -> None:
    with written_aside(path, durable=False) as scratch:
        Image.fromarray(picture).save(scratch, quality=92)


def _in_picture(points: Floats, box: Box, picture: Pixels) -> Floats:
    height, width, _ = picture.shape
    return (points - box.corner) / box.size * (width, height)
