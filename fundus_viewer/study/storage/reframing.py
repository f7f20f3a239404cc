"""A revision keeps the pixels of the picture that it was drawn on. It is read in those of today's."""

import sqlite3

from msgspec.structs import replace

from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.photos.miniatures import NO_TURN, Turn
from fundus_viewer.study.revisions import Grading, Revision
from fundus_viewer.study.storage.encoding import marks_for_digest
from fundus_viewer.study.storage.miniature_table import read_miniature


def reframed(db: sqlite3.Connection, revision: Revision, fingerprint: str) -> Revision:
    old, new = read_miniature(db, revision.picture.fingerprint), read_miniature(db, fingerprint)
    if not (old and new and isinstance(revision.state, Grading)):
        return revision
    turn, old_size, new_size = old.turn_to(new), (old.width, old.height), (new.width, new.height)
    if turn == NO_TURN and old_size == new_size:
        return revision
    return replace(revision, state=_turned(revision.state, turn, old_size, new_size).measured())


def _turned(grading: Grading, turn: Turn, old_size: tuple[int, int], new_size: tuple[int, int]) -> Grading:
    def turned(marks: Marks | None) -> Marks | None:
        return marks and turn.of_marks(marks, old_size, new_size)

    def moved(point: Point) -> Point:
        return turn.of_point(point, old_size, new_size)

    def all_moved(lesions: tuple[Lesion, ...]) -> tuple[Lesion, ...]:
        return tuple(replace(lesion, points=tuple(map(moved, lesion.points))) for lesion in lesions)

    return replace(
        grading,
        lesions=all_moved(grading.lesions),
        lesions_seen=all_moved(grading.lesions_seen),
        fovea=moved(grading.fovea) if isinstance(grading.fovea, tuple) else grading.fovea,
        marks=turned(grading.marks),
        first_drawn=grading.first_drawn or marks_for_digest(grading.marks),
        stretch=1 / grading.stretch if turn.swaps_axes else grading.stretch,
        proposal=turned(grading.proposal),
        pointed_analysis=None,
        standing=grading.standing and _turned(grading.standing, turn, old_size, new_size),
    )
