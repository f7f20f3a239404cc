"""What is known about one eye: its outlines, and the model's proposal with its evidence."""

from dataclasses import dataclass
from typing import Literal

from fundus_viewer.anatomy.outline import Box, Floats, Outline, Pixels

Eye = Literal["OD", "OS"]
Part = Literal["disc", "cup"]
PARTS: tuple[Part, Part] = ("disc", "cup")
DOUBTFUL = 0.5


def called_tilted(probability: float | None) -> bool | None:
    """The model's verdict. It goes by the probability as reports round it, so that the two never disagree."""
    return None if probability is None else round(probability, 4) >= 0.5


@dataclass(frozen=True)
class Outlines:
    """A disc and its cup. Without a cup outline the cup is unknown, unless a grader called it absent."""

    disc: Outline
    cup: Outline | None = None
    cup_absent: bool = False

    @property
    def cup_known(self) -> bool:
        return self.cup is not None or self.cup_absent

    @property
    def vcdr(self) -> float | None:
        if self.cup is None:
            return 0.0 if self.cup_absent else None
        return self.cup.box.height / self.disc.box.height

    def part(self, name: Part) -> Outline | None:
        return self.disc if name == "disc" else self.cup

    def transformed(self, scale: tuple[float, float] = (1, 1), shift: tuple[float, float] = (0, 0)) -> "Outlines":
        cup = self.cup and self.cup.transformed(scale, shift)
        return Outlines(self.disc.transformed(scale, shift), cup, self.cup_absent)


@dataclass(frozen=True, eq=False)
class Heatmap:
    """Grad-CAM++ of the tilt classifier: a coarse grid from 0 to 255 that covers `box`."""

    values: Pixels
    box: Box


@dataclass(frozen=True, eq=False)
class Analysis:
    """The model's result for one eye. Without outlines, `reason` says why."""

    model: str
    region: Box  # the part of the photo that shows this eye
    outlines: Outlines | None = None
    reason: str = ""
    stretch: float = 1.0  # the field's width over its height; 1 for a photo that is not stretched
    tilt_probability: float | None = None
    eye: Eye | None = None
    doubt: float | None = None
    remarks: tuple[str, ...] = ()  # what raised the doubt
    # Per ray, how far the edge could lie from where it is drawn, as a share of the disc's diameter.
    disc_leeway: Floats | None = None
    cup_leeway: Floats | None = None
    heatmap: Heatmap | None = None

    def missed(self, outlines: Outlines) -> bool:
        """Whether these outlines are of a disc that the model did not find."""
        return self.outlines is None or not outlines.disc.box.contains(self.outlines.disc.box.centre)

    def leeway(self, part: Part) -> Floats | None:
        return self.disc_leeway if part == "disc" else self.cup_leeway
