"""Pictures of one eye's visits, brought onto the first one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.outline import Box, Outline, Pixels
from fundus_viewer.exchange.pictures import disc_box, draw_outlines
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.photos.registration import MIN_CORRELATION, align
from fundus_viewer.study.rows import Row, outlines_of
from fundus_viewer.study.store import Study

VIEW = 2.4  # diameters: enough vessels to align on


class Visit(NamedTuple):
    row: Row
    plain: Pixels
    outlined: Pixels
    on_vessels: bool


def aligned_visits(study: Study, rows: Sequence[Row], side: int) -> list[Visit]:
    """A visit without outlines, or whose photo is gone, is left out."""
    visits = []
    first: tuple[Photo, Box] | None = None
    for row in rows:
        try:
            outlines, photo = outlines_of(study, row), read_photo(study.photo_path(row.entry), ANALYSIS_SIDE)
        except PhotoError:
            continue
        if outlines is None or photo.fingerprint != row.entry.fingerprint:
            continue
        box = disc_box(outlines.disc, VIEW)
        first = first or (photo, box)
        picture, matrix, correlation = align(*first, photo, box, side)
        disc, cup = (
            o and Outline.from_points(o.points @ matrix[:, :2].T + matrix[:, 2]) for o in (outlines.disc, outlines.cup)
        )
        assert disc is not None
        outlined = np.array(picture)
        draw_outlines(outlined, Box(0, 0, side, side), Outlines(disc, cup))
        visits.append(Visit(row, picture, outlined, correlation >= MIN_CORRELATION))
    return visits
