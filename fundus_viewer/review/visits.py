"""Pictures of one eye's visits, brought onto the first one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.exchange.pictures import disc_box, draw_line
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.registration import MIN_CORRELATION, align
from fundus_viewer.study.rows import Row
from fundus_viewer.study.store import Study

VIEW = 2.4  # diameters: enough vessels to align on


class Visit(NamedTuple):
    row: Row
    plain: Pixels
    outlined: Pixels
    on_vessels: bool


def aligned_visits(study: Study, rows: Sequence[Row], side: int) -> list[Visit]:
    """A visit without marks, or whose photo is gone, is left out."""
    visits = []
    first: tuple[Photo, Box] | None = None
    for row in rows:
        try:
            marks, photo = row.marks, study.read_photo(row.entry)
        except PhotoError:
            continue
        if marks is None:
            continue
        box = disc_box(marks.disc, VIEW)
        first = first or (photo, box)
        aligned = align(*first, photo, box, side)
        outlined = np.array(aligned.picture)
        for kind, geometry in marks.drawn():
            draw_line(outlined, aligned.place(geometry.points), kind.colour)
        visits.append(Visit(row, aligned.picture, outlined, aligned.correlation >= MIN_CORRELATION))
    return visits
