"""A lesson: how one eye's final grading differs from the plain model's result. It names no photo or person."""

import hashlib
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Floats, Outline
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.eyes import Look, PlainEyes, Traits, looks_of
from fundus_viewer.style.harmonics import COUNT, harmonics_of

UNMOVED = 0.005  # of the disc's diameter; an edit of the disc can press on the cup by that much
DECIMALS = 4  # so that every processor learns from the same numbers


def _exactly(length: int) -> Meta:
    return Meta(min_length=length, max_length=length)


StoredLook = Annotated[tuple[float | None, ...], _exactly(len(Look._fields))]


class Departure(Struct, frozen=True, kw_only=True):
    """From the plain model's outline to the graders'. Lengths are in the mean radius of the plain disc."""

    harmonics: Annotated[tuple[float, ...], _exactly(COUNT)]
    plain_height: Annotated[float, Meta(gt=0)]
    unmoved: bool  # left as it was shown, which only says that it was close enough


class Lesson(Struct, frozen=True, kw_only=True):
    """Studies, models and profiles store these records under the names used here."""

    model: str
    picture: str  # these two are digests
    labels: str
    look: StoredLook
    traits: Annotated[tuple[float | None, ...], _exactly(len(Traits._fields))]
    disc: Departure
    cup: Departure | None
    vcdr: float | None  # the graders'

    def __post_init__(self) -> None:
        unknown = {name for name, value in zip(Traits._fields, self.traits, strict=True) if value is None}
        if not unknown <= {"green", "blue"}:
            raise ValueError("a lesson lacks one of its eye's traits")

    @property
    def is_corrected(self) -> bool:
        return not all(change.unmoved for change in (self.disc, self.cup) if change)

    @property
    def plain_vcdr(self) -> float:
        return self.cup.plain_height / self.disc.plain_height if self.cup else 0.0


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def picture_digest(picture: str) -> str:
    return short_digest(picture.encode())


def labels_digest(marks: Marks) -> str:
    return short_digest(b"".join(outline.to_bytes() for outline in (marks.disc, marks.cup) if outline))


def lesson_from(model: str, picture: str, plain: Summary, graded: Marks, shown: Marks | None) -> Lesson:
    """`shown` is what the graders started from, if it was a proposal."""
    eyes, plain_marks = PlainEyes([plain]), plain.marks
    assert plain_marks is not None

    def change(name: str) -> Departure | None:
        before, after = plain_marks.outline(name), graded.outline(name)
        if before is None or after is None:
            return None
        gaps = Outline.from_points(after.points, before.centre).radii - before.radii
        [harmonics] = harmonics_of(gaps / eyes.units, eyes.sides)
        return Departure(
            harmonics=tuple(harmonics.round(DECIMALS).tolist()),
            plain_height=round(before.box.height / eyes.units.item(), DECIMALS),
            unmoved=is_unmoved(after, shown.outline(name) if shown else None, graded.disc.diameter),
        )

    disc, cup = change("disc"), change("cup")
    assert disc is not None
    return Lesson(
        model=model,
        picture=picture_digest(picture),
        labels=labels_digest(graded),
        look=as_stored(np.concatenate(looks_of([plain]))),
        traits=as_stored(np.concatenate(eyes.traits())),
        disc=disc,
        cup=cup,
        vcdr=round(graded.vcdr, DECIMALS) if graded.vcdr else None,
    )


def is_unmoved(graded: Outline, shown: Outline | None, disc_diameter: float) -> bool:
    return shown is not None and bool(np.abs(graded.points - shown.points).max() < UNMOVED * disc_diameter)


def as_stored(values: Floats) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(value) else value for value in values.round(DECIMALS).tolist())
