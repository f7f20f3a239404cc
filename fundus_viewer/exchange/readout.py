"""Measurements in words, for the window, the command and the PDF reports alike."""

from collections.abc import Sequence

from fundus_viewer.anatomy.fovea import FoveaAxis
from fundus_viewer.anatomy.measures import anatomical_angle, areas, ddls, isnt_holds, rims_in_isnt_order, torsion
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.patients import difference
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined

UNKNOWN = "–"
FLAG = "▲"
UNCERTAIN_TILT_FROM, UNCERTAIN_TILT_TO = 0.3, 0.7
EYE_NAMES = {"OD": "Right eye (OD)", "OS": "Left eye (OS)", None: "Eye unknown"}
TILT_VERDICTS = {True: "tilted", False: "not tilted", None: ""}
_DIRECTIONS = [
    "temporal",
    "superotemporal",
    "superior",
    "superonasal",
    "nasal",
    "inferonasal",
    "inferior",
    "inferotemporal",
]
_ISNT_VERDICTS = {True: "holds", False: "does not hold", None: "needs the eye"}
_AGREEMENT_HEADINGS = {
    "vcdr_icc": "ICC",
    "vcdr_bias": "bias",
    "limit_low": "from",
    "limit_high": "to",
    "disc_dice": "disc Dice",
    "cup_dice": "cup Dice",
    "flag_kappa": "κ flag",
    "tilt_kappa": "κ tilt",
    "gradable_kappa": "κ gradable",
}


def number(value: float | None, decimals: int = 2) -> str:
    return UNKNOWN if value is None else f"{value:z.{decimals}f}"


def vcdr_text(row: Row) -> str:
    """Two decimals, or three where two would read as the threshold without reaching it."""
    reads_as_flagged = row.vcdr is not None and row.settings.flags_vcdr(round(row.vcdr, 2))
    return number(row.vcdr, 3 if reads_as_flagged and not row.vcdr_flagged else 2)


def vcdr_with_flag(row: Row) -> str:
    return f"{FLAG} {vcdr_text(row)}" if row.vcdr_flagged else vcdr_text(row)


def range_text(row: Row) -> str:
    return f"{number(row.vcdr_range[0])} to {number(row.vcdr_range[1])}" if row.vcdr_range else ""


def style_text(row: Row) -> str:
    """For a proposal that is on show as it came."""
    styled = row.proposal.styled if row.proposal and row.status == "automatic" else None
    if styled is None:
        return ""
    return f"adjusted to {len(styled.style.lessons)} of your eyes"


def style_caution(row: Row) -> str:
    """Where the style has a say in the flag."""
    styled = row.proposal.styled if row.proposal and row.status == "automatic" else None
    if styled and styled.is_held:
        return "Held at the flag; the style would go lower"
    if styled and not row.vcdr_flagged and row.settings.flags_vcdr(row.model_vcdr or 0):
        return "Without the style, it would be flagged"
    return ""


def flag_text(threshold: float) -> str:
    return f"{FLAG} ≥ {threshold:.2f}"


def tilt_text(row: Row) -> str:
    verdict, probability = TILT_VERDICTS[row.tilted].capitalize(), row.tilt_probability
    if row.grading.tilted is not None and row.measurements:
        return f"{verdict} (grader)"
    if row.ruling.tilt_is_open:
        return "Graders differ"
    if probability is None:
        return UNKNOWN
    if UNCERTAIN_TILT_FROM < probability < UNCERTAIN_TILT_TO:
        verdict = "Uncertain"
    return f"{verdict} (p = {probability:.2f})"


def asymmetry_text(row: Row, fellow: Row | None) -> str:
    if (gap := difference(row, fellow)) is None:
        return UNKNOWN
    text = number(abs(gap.vcdr))
    if row.settings.flags_asymmetry(gap.vcdr):
        text += f"  {flag_text(row.settings.asymmetry_flag)}"
    if gap.leaves_out_style:
        return f"{text} (style apart)"
    return f"{text} (mixed sources)" if gap.mixed_sources else text


def measurement_texts(row: Row) -> dict[str, str]:
    """By label; a label is absent where its value is unknown."""
    measured, eye = row.measurements, row.eye
    if measured is None:
        return {}
    twist, area = torsion(measured, eye), areas(measured, row.mm_per_pixel or 1)
    of_disc = {
        "Tilt": tilt_text(row),
        "Ovality": number(measured.ovality),
        "Torsion": _degrees(twist),
        "Disc area": _area_text(area.disc, row),
    }
    if axis := row.fovea_axis:
        of_disc |= {"To the fovea": _axis_text(axis), "Torsion to it": _degrees(axis.torsion)}
    if measured.rim_min_angle is None:
        return of_disc
    size, size_source = row.disc_size
    size_text = f"{size} disc assumed" if size_source == "assumed" else f"{size} disc"
    where = _direction(anatomical_angle(measured.rim_min_angle, eye)) if eye and measured.area_cdr else ""
    return of_disc | {
        "hCDR": number(measured.hcdr),
        "Area CDR": number(measured.area_cdr),
        "Narrowest rim": f"{number(measured.rim_min)} {where}",
        "DDLS": f"{ddls(measured, size)} ({size_text})",
        "Rim I S N T": "  ".join(map(number, rims_in_isnt_order(measured, eye))),
        "ISNT": _ISNT_VERDICTS[isnt_holds(measured, eye)],
        "Cup area": _area_text(area.cup, row),
        "Rim area": _area_text(area.rim, row),
    }


def visit_text(row: Row) -> str:
    return f"visit {row.facts.visit}" if row.facts.visit.isdigit() else row.facts.visit


def source_text(row: Row) -> str:
    if row.status == "automatic":
        return joined(", style ", row.model, row.style)
    return f"{row.status} by {row.grader}" if row.grader else row.status


def agreement_table(pairs: Sequence[Agreement]) -> list[list[str]]:
    """The header, then a row for each pair of readers."""
    table = [["first", "second", "condition", "eyes", *_AGREEMENT_HEADINGS.values()]]
    for pair in pairs:
        figures = [number(pair.figures[name], 3) for name in _AGREEMENT_HEADINGS]
        table.append([pair.first, pair.second, pair.condition, str(pair.figures["eyes"]), *figures])
    return table


def quality_text(row: Row) -> str:
    quality, cause = row.quality
    return joined(": ", quality.capitalize(), cause) if quality else UNKNOWN


def _degrees(angle: float | None) -> str:
    return UNKNOWN if angle is None else f"{angle:+z.0f}°"


def _axis_text(axis: FoveaAxis) -> str:
    length = f"{1 / axis.disc_ratio:.1f} discs"
    if axis.angle is None:
        return length
    return f"{length}, {abs(axis.angle):.0f}° {'down' if axis.angle > 0 else 'up'}"


def _direction(anatomical_degrees: int) -> str:
    return _DIRECTIONS[round(anatomical_degrees / 45) % len(_DIRECTIONS)]


def _area_text(area: float | None, row: Row) -> str:
    return f"{area:,.2f} mm²" if row.mm_per_pixel else f"{area:,.0f} px²"
