"""How far apart final gradings are."""

from collections.abc import Sequence

from fundus_viewer.study.remarks import TILT
from fundus_viewer.study.revisions import Grading
from fundus_viewer.study.settings import Settings

SAME_VCDR = 0.05  # about what two experts differ by


def dispute(finals: Sequence[Grading], settings: Settings) -> str:
    """Why they cannot be averaged; empty if they can."""
    graded = [grading for grading in finals if grading.status != "ungradable"]
    if 0 < len(graded) < len(finals):
        return "the graders differ on whether it is gradable"
    if any(grading.cup_unjudgeable for grading in graded) and any(grading.vcdr is not None for grading in graded):
        return "the graders differ on whether the cup can be judged"
    lowest, highest = _vcdr_span(graded)
    if settings.is_dispute(highest - lowest):
        return f"the graders' vCDRs differ by {highest - lowest:.2f}"
    if {grading.tilted for grading in graded} >= {True, False}:
        return TILT
    discs = [grading.marks.disc for grading in graded if grading.marks]
    if any(not disc.is_around(discs[0]) for disc in discs[1:]):
        return "the graders outlined different places"
    return ""


def across_the_flag(finals: Sequence[Grading], settings: Settings) -> tuple[str, ...]:
    lowest, highest = _vcdr_span(finals)
    if settings.flags_vcdr(lowest) == settings.flags_vcdr(highest) or _is_same(lowest, highest):
        return ()
    return (f"the graders' vCDRs, {lowest:.2f} and {highest:.2f}, lie either side of the flag",)


def has_come_round(grading: Grading, adjudication: Grading, settings: Settings) -> bool:
    return _is_same(*_vcdr_span([grading, adjudication])) and not dispute([grading, adjudication], settings)


def _vcdr_span(gradings: Sequence[Grading]) -> tuple[float, float]:
    vcdrs = [vcdr for grading in gradings if (vcdr := grading.vcdr) is not None] or [0]
    return min(vcdrs), max(vcdrs)


def _is_same(lowest: float, highest: float) -> bool:
    return round(highest - lowest, 3) <= SAME_VCDR
