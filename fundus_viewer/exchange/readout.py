"""Measurements in words, for the window, the command and the PDF reports alike."""

from collections.abc import Sequence

from fundus_viewer.anatomy.measures import anatomical_angle, ddls, isnt_holds, nasal_and_temporal, torsion
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.patients import difference
from fundus_viewer.study.records import Settings
from fundus_viewer.study.rows import Row

UNKNOWN = "–"
UNCERTAIN_TILT = (0.3, 0.7)
EYE_NAMES = {"OD": "Right eye (OD)", "OS": "Left eye (OS)", None: "Eye unknown"}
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


def number(value: float | None, decimals: int = 2) -> str:
    return UNKNOWN if value is None else f"{value:z.{decimals}f}"


def vcdr_text(row: Row, settings: Settings) -> str:
    """Two decimals, or three where two would read as the threshold without reaching it."""
    hides_gap = row.vcdr is not None and round(row.vcdr, 2) >= settings.vcdr_flag and not row.vcdr_flagged(settings)
    return number(row.vcdr, 3 if hides_gap else 2)


def tilt_text(row: Row) -> str:
    probability = row.tilt_probability
    verdict = "Tilted" if row.tilted else "Not tilted"
    if row.grading.tilted is not None and row.shape:
        return f"{verdict} (grader)"
    if probability is None:
        return UNKNOWN
    return f"{'Uncertain' if UNCERTAIN_TILT[0] < probability < UNCERTAIN_TILT[1] else verdict} (p = {probability:.2f})"


def asymmetry_text(row: Row, fellow: Row | None, settings: Settings) -> str:
    if (gap := difference(row, fellow)) is None:
        return UNKNOWN
    flag = f"  ▲ ≥ {settings.asymmetry_flag:.2f}" if round(abs(gap.vcdr), 3) >= settings.asymmetry_flag else ""
    return f"{abs(gap.vcdr):.2f}{flag}{' (mixed sources)' if gap.mixed_sources else ''}"


def measurement_texts(row: Row) -> dict[str, str]:
    """By label; a label is absent where its value is unknown."""
    shape, eye = row.shape, row.eye
    if shape is None:
        return {}
    twist = torsion(shape, eye)
    texts = {
        "Tilt": tilt_text(row),
        "Ovality": number(shape.ovality),
        "Torsion": UNKNOWN if twist is None else f"{twist:+z.0f}°",
    }
    scale, unit, decimals = (row.mm_per_pixel**2, "mm²", 2) if row.mm_per_pixel else (1, "px²", 0)
    texts["Disc area"] = f"{shape.disc_area * scale:,.{decimals}f} {unit}"
    if shape.area_cdr is None or shape.rim_min_angle is None:
        return texts
    size, source = row.disc_size
    where = _DIRECTIONS[round(anatomical_angle(shape.rim_min_angle, eye) / 45) % 8] if eye and shape.area_cdr else ""
    isnt = isnt_holds(shape, eye)
    return texts | {
        "hCDR": number(shape.hcdr),
        "Area CDR": number(shape.area_cdr),
        "Narrowest rim": f"{number(shape.rim_min)} {where}",
        "DDLS": f"{ddls(shape, size)} ({size} disc{' assumed' if source == 'assumed' else ''})",
        "Rim I S N T": "  ".join(map(number, (shape.rim_bottom, shape.rim_top, *nasal_and_temporal(shape, eye)))),
        "ISNT": "needs the eye" if isnt is None else "holds" if isnt else "does not hold",
        "Cup area": f"{shape.disc_area * shape.area_cdr * scale:,.{decimals}f} {unit}",
        "Rim area": f"{shape.disc_area * (1 - shape.area_cdr) * scale:,.{decimals}f} {unit}",
    }


def visit_text(row: Row) -> str:
    return f"visit {row.facts.visit}" if row.facts.visit.isdigit() else row.facts.visit


def source_text(row: Row) -> str:
    return row.model if row.status == "automatic" else f"{row.status}{' by ' if row.grader else ''}{row.grader}"


def agreement_table(pairs: Sequence[Agreement]) -> list[list[str]]:
    """The header, then a row for each pair of readers."""
    kappas = {"κ flag": "flag_kappa", "κ tilt": "tilt_kappa", "κ gradable": "gradable_kappa"}
    names = {"ICC": "vcdr_icc", "bias": "vcdr_bias", "from": "limit_low", "to": "limit_high"}
    names |= {"disc Dice": "disc_dice", "cup Dice": "cup_dice"} | kappas
    rows = [
        [p.first, p.second, p.condition, str(p.figures["eyes"]), *(number(p.figures[n], 3) for n in names.values())]
        for p in pairs
    ]
    return [["first", "second", "condition", "eyes", *names], *rows]
