"""A photo's quality, which is how safely its disc can still be measured."""

from typing import NamedTuple

from fundus_viewer.anatomy.analysis import Quality

BLUR_UNIT = 0.05  # the classifier's blur of 1 is a Gaussian with this SD, in disc diameters


class Faults(NamedTuple):
    """Each grows with its fault, and is named as the grader is told."""

    dark: float
    blurred: float
    overexposed: float
    veiled: float


# From `benchmarks.quality`, which degrades training photos until their vCDR moves.
USABLE_FROM = Faults(dark=0.65, blurred=0.4, overexposed=0.2, veiled=0.94)
POOR_FROM = Faults(dark=0.88, blurred=0.8, overexposed=0.5, veiled=0.97)
BLUR_THAT_HIDES_VESSELS = 1.0


def quality_of(faults: Faults) -> tuple[Quality, str]:
    """With its causes. A blur and a dense veil each look somewhat like the other, and only one is named."""
    if faults.veiled >= POOR_FROM.veiled and faults.blurred < BLUR_THAT_HIDES_VESSELS:
        faults = faults._replace(blurred=0)
    elif faults.blurred >= USABLE_FROM.blurred:
        faults = faults._replace(veiled=0)
    limits: dict[Quality, Faults] = {"poor": POOR_FROM, "usable": USABLE_FROM}
    for quality, limit in limits.items():
        if causes := [name for name, value, least in zip(Faults._fields, faults, limit, strict=True) if value >= least]:
            return quality, "; ".join(causes)
    return "good", ""
