"""The report's columns. The CSV and its data dictionary both come from what is declared here, in this order."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fundus_viewer.anatomy.lesions import ATROPHY, SPOT_FINDINGS, atrophy_size, clock_hours, of_finding
from fundus_viewer.anatomy.measures import (
    anatomical_angle,
    areas,
    ddls,
    isnt_holds,
    rims_in_isnt_order,
    torsion,
    widths_in_isnt_order,
)
from fundus_viewer.exchange.csv_files import Column, Value
from fundus_viewer.study.form import ANSWER_DECIMALS, Form, FormField
from fundus_viewer.study.patients import Patients, difference
from fundus_viewer.study.revisions import FINDINGS
from fundus_viewer.study.rows import STATUSES, Row
from fundus_viewer.wording import joined


class Context(NamedTuple):
    """What a row's cells need besides the row."""

    patients: Patients
    masks: Mapping[str, str]  # by entry id
    form: Form  # its fields come last


Cells = Sequence[Value] | None  # None leaves them all empty
CellMaker = Callable[[Row, Context], Cells]

_MIXED = "Whether its two values come from different models or graders, or it leaves out a change of style."
_SECTORS = ("inferior", "superior", "nasal", "temporal")

COLUMNS: list[Column] = []
_CELL_MAKERS: list[tuple[CellMaker, Sequence[None]]] = []  # each with its empty cells


def columns(*declared: Column) -> Callable[[CellMaker], CellMaker]:
    """Add columns to the report. The function below gives their cells, in the same order."""

    def add(make_cells: CellMaker) -> CellMaker:
        COLUMNS.extend(declared)
        _CELL_MAKERS.append((make_cells, [None] * len(declared)))
        return make_cells

    return add


def columns_with(form: Form) -> list[Column]:
    return [*COLUMNS, *map(_own_column, form)]


def _own_column(field: FormField) -> Column:
    choices = f"One of: {', '.join(field.choices)}." if field.kind == "choice" else ""
    required = "Required." if field.required else ""
    state = "No longer asked." if field.retired else required
    meaning = joined(" ", f"The study's own field “{field.label}”.", choices, state)
    return Column(f"form_{field.name}", "text" if field.kind == "choice" else field.kind, meaning, ANSWER_DECIMALS)


def values_of(row: Row, context: Context) -> list[Value]:
    values: list[Value] = []
    for make_cells, empty in _CELL_MAKERS:
        values += make_cells(row, context) or empty
    return values + [field.answer_in(row.grading.answers) for field in context.form]


@columns(
    Column("entry", "text", "A stable id of one eye in one photo."),
    Column("file", "path", "The photo's path relative to the folder, with ./ before a name that looks like a formula."),
    Column("status", "text", f"One of: {', '.join(STATUSES)}."),
    Column("reason", "text", "Why it is disputed, ungradable or failed. Such rows have no measurements."),
    Column("patient", "text", "The patient's id."),
    Column("visit", "text", "The visit's date as YYYY-MM-DD, or its number."),
    Column("eye", "text", "OD (right) or OS (left). The grader outranks metadata, which outranks the pixels."),
)
def _identity(row: Row, context: Context) -> Cells:
    return row.id, row.file, row.status, row.reason, row.facts.patient, row.facts.visit, row.eye


@columns(
    Column("vcdr", "number", "The cup's vertical extent over the disc's; 0 for an absent cup."),
    Column("vcdr_flag", "yes/no", "Whether vcdr reaches the study's threshold. 0 does not mean normal."),
    Column("hcdr", "number", "The cup's horizontal extent over the disc's."),
    Column("area_cdr", "number", "The cup's area over the disc's."),
    Column("cup", "text", "outlined, absent (a grader said so) or unknown."),
)
def _ratios(row: Row, context: Context) -> Cells:
    if (measured := row.measurements) is None:
        return None
    if measured.vcdr is None:
        return None, None, None, None, "unknown"
    cup = "outlined" if measured.area_cdr else "absent"
    return measured.vcdr, row.vcdr_flagged, measured.hcdr, measured.area_cdr, cup


@columns(
    Column("ovality", "number", "Short over long axis of the ellipse fitted to the disc."),
    Column("torsion", "number", "The long axis's degrees from vertical, positive when its top leans temporally.", 1),
)
def _disc_shape(row: Row, context: Context) -> Cells:
    return (row.measurements.ovality, torsion(row.measurements, row.eye)) if row.measurements else None


@columns(
    Column(
        "tilt_probability",
        "number",
        "The tilt classifier's output. It has learned the disc's shape, not a diagnosis.",
        4,
    ),
    Column(
        "tilted",
        "yes/no",
        "The grader's verdict, else whether tilt_probability reaches 0.5. Empty while graders differ.",
    ),
    Column("tilted_source", "text", "grader or model."),
)
def _tilt(row: Row, context: Context) -> Cells:
    if (tilted := row.tilted) is None:
        return row.tilt_probability, None, None
    return row.tilt_probability, tilted, "model" if row.grading.tilted is None else "grader"


@columns(
    Column("doubt", "number", "From 0 to 1: how much the automatic result needs a look. Doubtful from 0.5.", 4),
    Column("doubt_reason", "text", "What made it doubtful."),
)
def _doubt(row: Row, context: Context) -> Cells:
    return row.doubt, row.doubt_reason


def _size_columns(unit: str, length: str, area: str, decimals: int) -> list[Column]:
    return [
        Column(f"disc_height_{unit}", "number", f"The disc's vertical extent {length}.", decimals),
        *(
            Column(f"{part}_area_{unit}2", "number", f"The {part}'s area {area}.", decimals)
            for part in ("disc", "cup", "rim")
        ),
    ]


def _sizes(row: Row, pixel_size: float | None) -> Cells:
    if row.measurements is None or pixel_size is None:
        return None
    return row.measurements.disc_height * pixel_size, *areas(row.measurements, pixel_size)


@columns(*_size_columns("px", "in pixels", "in pixels, with any stretch of the photo undone", 1))
def _in_pixels(row: Row, context: Context) -> Cells:
    return _sizes(row, 1)


@columns(
    *_size_columns(
        "mm", "in millimetres, where the scale is known", "in square millimetres, where the scale is known", 3
    )
)
def _in_millimetres(row: Row, context: Context) -> Cells:
    return _sizes(row, row.mm_per_pixel)


@columns(
    *(
        Column(f"rim_{sector}", "number", f"The {sector} 90° sector's mean rim over the diameter on each axis.")
        for sector in _SECTORS
    ),
    Column("isnt", "yes/no", "Whether the rim_width columns run inferior ≥ superior ≥ nasal ≥ temporal. Most fail it."),
)
def _rim_sectors(row: Row, context: Context) -> Cells:
    if (measured := row.measurements) is None:
        return None
    return *rims_in_isnt_order(measured, row.eye), isnt_holds(measured, row.eye)


@columns(
    Column("rim_min", "number", "The narrowest rim over the disc's diameter on the same axis."),
    Column("rim_min_angle", "integer", "Where it lies: 0° temporal, 90° superior, 180° nasal, 270° inferior."),
    Column("no_rim_degrees", "integer", "Over how many degrees in all the rim is under 0.02."),
    Column("ddls", "integer", "The Disc Damage Likelihood Scale's stage, 1 to 10."),
    Column("disc_size", "text", "small (under 1.5 mm), average or large (over 2.0 mm), as used for ddls."),
    Column("disc_size_source", "text", "grader, scale or assumed."),
)
def _narrowest_rim(row: Row, context: Context) -> Cells:
    measured = row.measurements
    if measured is None or measured.rim_min_angle is None:
        return None
    size, size_source = row.disc_size
    angle = anatomical_angle(measured.rim_min_angle, row.eye) if row.eye else None
    return measured.rim_min, angle, measured.no_rim_degrees, ddls(measured, size), size, size_source


@columns(
    Column("asymmetry", "number", "The vCDR difference from the fellow eye at the same visit, without sign."),
    Column("asymmetry_flag", "yes/no", "Whether it reaches the study's threshold."),
    Column("asymmetry_mixed", "yes/no", _MIXED),
)
def _asymmetry(row: Row, context: Context) -> Cells:
    if (gap := difference(row, context.patients.fellow(row))) is None:
        return None
    return abs(gap.vcdr), row.settings.flags_asymmetry(gap.vcdr), gap.mixed_sources


@columns(
    Column("stands_for_visit", "yes/no", "Whether this photo is the one that represents its eye at its visit."),
    Column("vcdr_change", "number", "The vCDR less that of the eye's first measured visit, style apart."),
    Column("vcdr_change_mixed", "yes/no", _MIXED),
)
def _change(row: Row, context: Context) -> Cells:
    if not row.facts.visit:
        return None
    change, mixed, _ = context.patients.change(row) or (None, None, None)
    return context.patients.stands_for_visit(row), change, mixed


@columns(
    Column("flagged", "yes/no", "Whether a grader flagged the eye for another look."),
    *(
        Column(name, "yes/no", f"{label}, as marked by a grader; empty where nobody has looked.")
        for name, label in FINDINGS.items()
    ),
    Column("note", "text", "The graders' notes."),
)
def _findings(row: Row, context: Context) -> Cells:
    if not row.grader:
        return None
    grading = row.grading
    unmarked = False if grading.is_examined else None
    return grading.flagged, *(True if name in grading.findings else unmarked for name in FINDINGS), grading.note


@columns(
    Column("grader", "text", "Who produced the row; several are separated by semicolons."),
    Column("rule", "text", "How the final grading came about: single, mean or adjudicated."),
    Column("started_from", "text", "What a single grader had on show: model, grader (another's outlines) or nothing."),
    Column("accepted_in_grid", "yes/no", "Whether it was accepted with a screenful of others."),
)
def _graders(row: Row, context: Context) -> Cells:
    if not row.grader:
        return None
    started_from = (row.grading.started_from or "nothing") if row.rule == "single" else None
    return row.grader, row.rule, started_from, row.grading.in_grid if row.reviewed else None


@columns(
    Column("model", "text", "The model that analysed the photo; after a merge, also any whose proposal a grader had."),
    Column("patient_source", "text", "DICOM, file name or list."),
    Column("visit_source", "text", "DICOM, file name or list."),
    Column("eye_source", "text", "grader, DICOM, file name, list or pixels."),
)
def _sources(row: Row, context: Context) -> Cells:
    return "; ".join(row.models), row.facts.patient_source, row.facts.visit_source, row.eye_source


@columns(
    Column("missing", "yes/no", "Whether the photo's file is gone, or now holds another picture."),
    Column("copy_of", "text", "The entry of another file with the same picture."),
    Column("warning", "text", "A contradiction that is worth checking."),
    Column("mask", "path", "The mask, relative to the masks' folder: 0 background, 128 rim, 255 cup."),
)
def _files(row: Row, context: Context) -> Cells:
    copy, warning = context.patients.copy_of(row), joined("; ", row.eye_warning, *context.patients.warnings(row))
    return row.entry.missing, copy.id if copy else None, warning, context.masks.get(row.id)


@columns(
    Column("model_vcdr", "number", "The plain model's vCDR, before any style and before any grader."),
    Column("style", "text", "The style that shaped this row's proposal, with its number of eyes; empty for none."),
    Column("vcdr_low", "number", "For an automatic row: this study's graders would draw more in 95% of such eyes."),
    Column("vcdr_high", "number", "And less than this in 95%. Both are empty without evidence."),
)
def _style(row: Row, context: Context) -> Cells:
    low, high = row.vcdr_range or (None, None)
    return row.model_vcdr, row.style, low, high


@columns(
    Column("needs_ruling", "text", "Why the graders' difference should go to the adjudicator."),
    Column("draft_pending", "text", "Who has a draft that does not count, because a final grading stands."),
)
def _unfinished(row: Row, context: Context) -> Cells:
    return row.needs_ruling, "; ".join(row.ruling.drafting)


@columns(
    Column("visit_id", "text", "With pseudonyms: the visit's own, which stays when earlier visits are added."),
    Column("study", "text", "The subfolder whose own study has this row; patients' ids hold only within it."),
)
def _belonging(row: Row, context: Context) -> Cells:
    return row.visit_id, row.study


@columns(
    Column(
        "fovea_x", "number", "The fovea's place in the upright photo's pixels; empty when out of view or unsure.", 1
    ),
    Column("fovea_y", "number", "Counted down from the top.", 1),
    Column("fovea_distance_px", "number", "From the disc's centroid to the fovea, with any stretch undone.", 1),
    Column("fovea_distance_mm", "number", "The same in millimetres, where the scale is known."),
    Column("fovea_angle", "number", "That line's degrees from horizontal, positive when the fovea lies lower.", 1),
    Column("torsion_to_fovea", "number", "The torsion, taken from the perpendicular to that line.", 1),
    Column("disc_to_fovea_ratio", "number", "The disc's height over that distance."),
    Column("disc_size_estimate", "text", "The size class if the distance is 4.76 mm, as is usual. ddls ignores it."),
)
def _fovea(row: Row, context: Context) -> Cells:
    if row.fovea is None:
        return None
    if (axis := row.fovea_axis) is None:
        return *row.fovea, None, None, None, None, None, None
    millimetres = axis.length * row.mm_per_pixel if row.mm_per_pixel else None
    return *row.fovea, axis.length, millimetres, axis.angle, axis.torsion, axis.disc_ratio, axis.disc_size


@columns(
    Column("quality", "text", "good, usable or poor: a grader's verdict, else how safely the model can measure it."),
    Column("quality_reason", "text", "dark, blurred, overexposed or veiled; else why there is no disc to measure."),
    Column("quality_source", "text", "grader or model."),
)
def _quality(row: Row, context: Context) -> Cells:
    quality, cause = row.quality
    return (quality, cause, "grader" if row.grading.quality else "model") if quality else None


@columns(
    Column("fovea_source", "text", "grader or model. With grader and no fovea_x, it was called out of view."),
    Column("cup_unjudgeable", "yes/no", "Whether a grader said that the cup cannot be judged. It then has no ratios."),
)
def _overruled(row: Row, context: Context) -> Cells:
    if row.measurements is None:
        return None
    of_the_model = "model" if row.fovea else None
    return "grader" if row.grading.fovea else of_the_model, row.grading.cup_unjudgeable if row.grading.marks else None


@columns(
    *(
        Column(f"rim_width_{sector}", "number", f"The {sector} 90° sector's mean rim over the disc's height.")
        for sector in _SECTORS
    )
)
def _rim_widths(row: Row, context: Context) -> Cells:
    return widths_in_isnt_order(row.measurements, row.eye) if row.measurements else None


@columns(
    *(
        Column(f"{name}_hours", "text", f"{FINDINGS[name]}: the clock hours of its places, as the photo shows them.")
        for name in SPOT_FINDINGS
    ),
    Column("atrophy_area_ratio", "number", "The area of the outlined atrophy beyond the disc, over the disc's."),
    Column("atrophy_extent_hours", "number", "Over how many clock hours in all it extends.", 1),
)
def _lesions(row: Row, context: Context) -> Cells:
    if not (lesions := row.grading.lesions) or row.measurements is None or (marks := row.marks) is None:
        return None
    stretch = row.entry.summary.stretch
    hours = [clock_hours(of_finding(lesions, name), row.measurements, stretch) for name in SPOT_FINDINGS]
    atrophy = atrophy_size(of_finding(lesions, ATROPHY), marks.disc, stretch) or (None, None)
    return *("; ".join(map(str, of_one)) for of_one in hours), *atrophy
