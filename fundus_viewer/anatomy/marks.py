"""What can be marked on an eye. Storing, undoing, averaging, painting and exporting all go by `KINDS`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from fundus_viewer.anatomy.outline import Box, Floats, Outline, Point

Colour = tuple[int, int, int]
_NONE_ABSENT: frozenset[str] = frozenset()  # one for all, since an empty set is as large as an outline's record


class Geometry(Protocol):
    """Where a mark lies. It is immutable, and equal to another that lies in the same place."""

    @property
    def points(self) -> Floats:
        """The closed line to paint, in the photo's pixels."""

    @property
    def pins(self) -> tuple[int, ...]:
        """Which of the points a grader has placed."""

    def transformed(self, scale: Point = (1, 1), shift: Point = (0, 0)) -> Self: ...

    def transposed(self) -> Self:
        """With x and y swapped."""

    def to_bytes(self) -> bytes: ...

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self: ...

    @classmethod
    def means(cls, groups: Sequence[Sequence[Self]], absent: Sequence[int]) -> list[Self]:
        """For each eye, the mean of what its graders drew, while so many others said that there is none."""


@dataclass(frozen=True)
class Kind:
    name: str  # as studies store it
    geometry: type[Geometry]
    colour: Colour
    mask_level: int | None = None  # its grey level in exported masks; only an Outline can have one
    inside_disc: bool = False
    unsure_leeway: float = 0.03  # of the disc's diameter; a proposal with more leeway is drawn dashed


# In the order of painting. The colours differ in lightness and along the blue axis, so they stay apart with any
# colour blindness, and from the retina.
KINDS = {
    kind.name: kind
    for kind in (
        Kind("disc", Outline, (120, 255, 235), mask_level=128),
        Kind("cup", Outline, (30, 90, 255), mask_level=255, inside_disc=True, unsure_leeway=0.038),
    )
}


class Marks:
    """One eye's marks. There is always a disc; any other kind is drawn, called absent by a grader, or unknown."""

    __slots__ = ("_drawn", "_foreign", "absent", "cup", "disc")

    def __init__(
        self, disc: Outline, cup: Outline | None = None, *, absent: Iterable[str] = (), **others: Geometry | None
    ) -> None:
        self.disc, self.cup, self.absent = disc, cup, frozenset(absent) or _NONE_ABSENT
        given = {"disc": disc, "cup": cup, **others}
        self._drawn = {name: geometry for name, geometry in given.items() if geometry is not None}
        self._foreign: dict[str, bytes] = {}  # kinds of a later version, which pass through edits unseen

    @classmethod
    def of(cls, drawn: dict[str, Geometry], absent: Iterable[str] = ()) -> "Marks":
        return cls(absent=absent, **drawn)  # type: ignore[arg-type]  # KINDS gives each name its geometry

    @classmethod
    def from_packed(cls, packed: dict[str, bytes]) -> "Marks":
        known = {name: stored for name, stored in packed.items() if name in KINDS}
        drawn = {name: KINDS[name].geometry.from_bytes(stored) for name, stored in known.items() if stored}
        marks = cls.of(drawn, absent=known.keys() - drawn.keys())
        marks._foreign = {name: stored for name, stored in packed.items() if name not in KINDS}
        return marks

    def packed(self) -> dict[str, bytes]:
        """Each known mark's bytes; none for an absent one."""
        drawn = {kind.name: geometry.to_bytes() for kind, geometry in self.drawn()}
        return drawn | dict.fromkeys(sorted(self.absent), b"") | self._foreign

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Marks):
            return False
        return (self._drawn, self.absent, self._foreign) == (other._drawn, other.absent, other._foreign)

    def __hash__(self) -> int:
        return hash(self.disc)

    def __repr__(self) -> str:
        return f"Marks.of({self._drawn}, {sorted(self.absent)})"

    def get(self, name: str) -> Geometry | None:
        return self._drawn.get(name)

    def outline(self, name: str) -> Outline | None:
        geometry = self.get(name)
        return geometry if isinstance(geometry, Outline) else None

    def drawn(self) -> Iterator[tuple[Kind, Geometry]]:
        return ((kind, self._drawn[name]) for name, kind in KINDS.items() if name in self._drawn)

    def outlines(self) -> Iterator[tuple[Kind, Outline]]:
        return ((kind, geometry) for kind, geometry in self.drawn() if isinstance(geometry, Outline))

    def knows(self, name: str) -> bool:
        return name in self._drawn or name in self.absent

    @property
    def vcdr(self) -> float | None:
        if self.cup is None:
            return 0.0 if "cup" in self.absent else None
        return self.cup.box.height / self.disc.box.height

    def with_drawn(self, name: str, geometry: Geometry) -> "Marks":
        return self._changed(self._drawn | {name: geometry}, self.absent - {name})

    def with_absent(self, name: str) -> "Marks":
        return self._changed(self.with_unknown(name)._drawn, self.absent | {name})

    def with_unknown(self, name: str) -> "Marks":
        others = {other: geometry for other, geometry in self._drawn.items() if other != name}
        return self._changed(others, self.absent - {name})

    def with_another_disc(self, other: "Marks") -> "Marks":
        """The other's marks, and those of ours that do not belong to our disc."""
        of_the_disc = {"disc", *(name for name, kind in KINDS.items() if kind.inside_disc)}
        kept = {name: geometry for name, geometry in self._drawn.items() if name not in of_the_disc}
        return self._changed(other._drawn | kept, (self.absent - of_the_disc) | other.absent)

    def transformed(self, scale: Point = (1, 1), shift: Point = (0, 0)) -> "Marks":
        moved = {name: geometry.transformed(scale, shift) for name, geometry in self._drawn.items()}
        return Marks.of(moved, self.absent)

    def transposed(self) -> "Marks":
        return Marks.of({name: geometry.transposed() for name, geometry in self._drawn.items()}, self.absent)

    def mapped(self, source: Box, target: Box) -> "Marks":
        """Scaled and shifted as it takes to lay one box on the other."""
        scale_x, scale_y = target.width / source.width, target.height / source.height
        shift = target.left - source.left * scale_x, target.top - source.top * scale_y
        return self.transformed((scale_x, scale_y), shift)

    def _changed(self, drawn: dict[str, Geometry], absent: Iterable[str]) -> "Marks":
        marks = Marks.of(drawn, absent)
        marks._foreign = self._foreign
        return marks
