"""Measurements in words, for the window, the command and the PDF reports alike."""

import math
from collections.abc import Sequence

from fundus_viewer.anatomy.ellipses import Side
from fundus_viewer.anatomy.fovea import FoveaAxis
from fundus_viewer.anatomy.lesions import ATROPHY, Lesion, atrophy_size, clock_hours, of_finding
from fundus_viewer.anatomy.measures import anatomical_angle, areas, ddls, torsion
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.form import ANSWER_DECIMALS, Answer, Answers, Form
from fundus_viewer.study.patients import difference
from fundus_viewer.study.remarks import QUALITY
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import capitalised, joined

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
_RIGHT_AND_LEFT = {"OD": ("N", "T"), "OS": ("T", "N"), None: ("", "")}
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
    return "Uncertain" if UNCERTAIN_TILT_FROM < probability < UNCERTAIN_TILT_TO else verdict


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
        "Chance of tilt": number(row.tilt_probability),
        "Ovality": number(measured.ovality),
        "Torsion": _degrees(twist),
        "Disc area": _area_text(area.disc, row),
    }
    if axis := row.fovea_axis:
        of_disc |= {"To the fovea": _axis_text(axis), "Torsion to it": _degrees(axis.torsion)}
    if measured.rim_min_angle is None:
        return of_disc
    size, size_source = row.disc_size
    where = _direction(anatomical_angle(measured.rim_min_angle, eye)) if eye and measured.area_cdr else ""
    return of_disc | {
        "hCDR": number(measured.hcdr),
        "Area CDR": number(measured.area_cdr),
        "Narrowest rim": capitalised(where) or UNKNOWN,
        "Least rim ÷ axis": number(measured.rim_min),
        "DDLS": str(ddls(measured, size)),
        "Disc size": f"{size.capitalize()} ({size_source})",
        "Cup area": _area_text(area.cup, row),
        "Rim area": _area_text(area.rim, row),
    }


def visit_text(row: Row) -> str:
    return f"visit {row.facts.visit}" if row.facts.visit.isdigit() else row.facts.visit


def source_text(row: Row) -> str:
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
    if quality is None:
        return "Graders differ" if QUALITY in row.ruling.questions else UNKNOWN
    if row.grading.quality:
        return f"{quality.capitalize()} (grader)"
    is_refusal = row.proposal is not None and cause == row.proposal.plain.reason  # which is said elsewhere
    return joined(": ", quality.capitalize(), "" if is_refusal else cause)


def eye_text(row: Row) -> str:
    return f"{EYE_NAMES[row.eye]}?" if row.eye_source == "pixels" else EYE_NAMES[row.eye]


def rim_labels(row: Row) -> dict[Side, tuple[str, str]]:
    """For the disc diagram: by the side of the photo, the sector's letter and its width. Empty without a cup."""
    if (disc := row.measurements) is None or disc.vcdr is None:
        return {}
    right, left = _RIGHT_AND_LEFT[row.eye]
    return {
        "top": ("S", number(disc.width_top)),
        "right": (right, number(disc.width_right)),
        "bottom": ("I", number(disc.width_bottom)),
        "left": (left, number(disc.width_left)),
    }


def places_text(finding: str, lesions: Sequence[Lesion], row: Row) -> str:
    """Where that finding is; empty while it has not been placed."""
    placed, marks, stretch = of_finding(lesions, finding), row.marks, row.entry.summary.stretch
    if not (placed and marks and row.measurements):
        return ""
    if finding == ATROPHY and (size := atrophy_size(placed, marks.disc, stretch)):
        return f"{size.area_ratio:.0%} of disc, {size.hours:.1f} hours"
    return f"{', '.join(map(str, clock_hours(placed, row.measurements, stretch)))} o'clock"


def answer_text(answer: Answer | None) -> str:
    if isinstance(answer, bool):
        return "Yes" if answer else "No"
    if isinstance(answer, float):
        return f"{answer:z.{ANSWER_DECIMALS}f}".rstrip("0").rstrip(".")
    return answer or ""


def answers_text(answers: Answers, form: Form) -> str:
    texts = {field.label: answer_text(field.answer_in(answers)) for field in form}
    return "; ".join(f"{label}: {text}" for label, text in texts.items() if text)


def distance_text(start: Point, end: Point, row: Row) -> str:
    """In what is known of disc diameters and millimetres, else in pixels."""
    pixels = math.hypot((end[0] - start[0]) / row.entry.summary.stretch, end[1] - start[1])
    in_discs = f"{pixels / row.measurements.disc_height:.2f} disc diameters" if row.measurements else ""
    in_millimetres = f"{pixels * row.mm_per_pixel:.2f} mm" if row.mm_per_pixel else ""
    return joined(" · ", in_discs, in_millimetres) or f"{pixels:.0f} pixels"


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
