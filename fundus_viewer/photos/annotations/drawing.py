"""What one file says of one eye, and putting several such files together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Outline, overlap_area
from fundus_viewer.photos.annotations.labels import Part, part_named
from fundus_viewer.photos.masks import MaskError, Stamp

Size = tuple[int, int]  # width and height


class Shape(NamedTuple):
    label: str
    outline: Outline | None  # None for what encloses nothing, such as a point or a box
    hole: Outline | None = None
    kind: str = "shape"  # for a message


@dataclass(frozen=True, kw_only=True)
class Drawing:
    disc: Outline | None = None
    cup: Outline | None = None
    size: Size | None = None  # of the picture that it was drawn on, where the file says
    cup_is_absent: bool = False
    unplaced: tuple[str, ...] = ()  # the labels of its other shapes
    stamp: Stamp | None = None

    @property
    def marks(self) -> Marks:
        if self.disc is None:
            others = f"; it has {', '.join(f'“{label}”' for label in self.unplaced[:5])}" if self.unplaced else ""
            raise MaskError(("a cup needs its disc, and there is none" if self.cup else "it outlines no disc") + others)
        return Marks(self.disc, self.cup, absent=["cup"] if self.cup_is_absent else [])


def drawing_of(shapes: Sequence[Shape], part: Part | None, size: Size | None = None) -> Drawing:
    """By their labels, else by the `part` that the file's name gives, else by which lies inside the other."""
    found: dict[Part, Shape] = {}
    others = [shape for shape in shapes if part_named(shape.label) is None]
    for shape in shapes:
        if named := part_named(shape.label):
            if found.setdefault(named, shape) is not shape:
                raise MaskError(f"it is ambiguous: two shapes are labelled as the {named}")
            if shape.outline is None:
                raise MaskError(f"its {named} is a {shape.kind}, which is no outline; draw a polygon or an ellipse")
    if not found and all(not shape.label or part for shape in others):
        found = _without_labels([shape for shape in others if shape.outline], part)
        others = [shape for shape in others if not shape.outline]
    outer, inner = found.get("disc") or found.get("rim"), found.get("cup")
    hole = next((shape.hole for name, shape in found.items() if name != "cup" and shape.hole), None)
    return Drawing(
        disc=outer.outline if outer else None,
        cup=inner.outline if inner else hole,
        size=size,
        unplaced=tuple(dict.fromkeys(shape.label or f"a {shape.kind} without a label" for shape in others)),
    )


def combined(drawings: Sequence[Drawing]) -> Drawing:
    """Of files that each hold a part of one eye."""
    if len(drawings) == 1:
        return drawings[0]
    discs, cups = [each for each in drawings if each.disc], [each for each in drawings if not each.disc]
    if not discs:
        raise MaskError("none of them outlines a disc")
    if len(discs) > 1 or len(cups) > 1:
        raise MaskError("it is ambiguous which of them is the photo's mask")
    [of_disc], [of_cup] = discs, cups
    if of_disc.size != of_cup.size:
        raise MaskError("they differ in size")
    unplaced = of_disc.unplaced + of_cup.unplaced
    return Drawing(disc=of_disc.disc, cup=of_cup.cup or of_disc.cup, size=of_disc.size, unplaced=unplaced)


def _without_labels(shapes: list[Shape], part: Part | None) -> dict[Part, Shape]:
    if len(shapes) < 2:
        return {part or "disc": shapes[0]} if shapes else {}
    inner, outer, *more = sorted(shapes, key=lambda shape: shape.outline.area if shape.outline else 0)
    assert inner.outline and outer.outline
    if part or more or overlap_area(inner.outline, outer.outline) < 0.8 * inner.outline.area:
        raise MaskError(f"it is ambiguous: it has {len(shapes)} shapes, and none is labelled as the disc or the cup")
    return {"disc": outer, "cup": inner}
