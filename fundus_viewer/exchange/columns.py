"""The report's columns. The CSV and its data dictionary both come from this one list."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fundus_viewer.anatomy.measures import Shape, anatomical_angle, ddls, isnt_holds, nasal_and_temporal, torsion
from fundus_viewer.study.patients import Patients, difference
from fundus_viewer.study.records import FINDINGS, Settings
from fundus_viewer.study.rows import STATUSES, Row

Value = str | float | int | bool | None


class Context(NamedTuple):
    """What a row's cells need besides the row."""

    settings: Settings
    patients: Patients
    masks: Mapping[str, str]  # by entry id


class Column(NamedTuple):
    name: str
    kind: str  # text, path, yes/no, integer or number
    meaning: str
    decimals: int = 3


class Group(NamedTuple):
    """Columns that are worked out together. `values` may give None for all of them at once."""

    columns: Sequence[Column]
    values: Callable[[Row, Context], Sequence[Value] | None]


def _identity(row: Row, context: Context) -> Sequence[Value]:
    facts = row.facts
    return row.id, row.file, row.status, row.reason, facts.patient, facts.visit, row.eye


def _ratios(row: Row, context: Context) -> Sequence[Value] | None:
    if (shape := row.shape) is None:
        return None
    cup = "unknown" if shape.vcdr is None else "absent" if shape.area_cdr == 0 else "outlined"
    return (
        shape.vcdr,
        row.vcdr_flagged(context.settings),
        shape.hcdr,
        shape.area_cdr,
        cup,
        shape.ovality,
        torsion(shape, row.eye),
    )


def _verdicts(row: Row, context: Context) -> Sequence[Value]:
    tilted = row.tilted
    source = None if tilted is None else "model" if row.grading.tilted is None else "grader"
    return row.tilt_probability, tilted, source, row.doubt, row.entry.remarks if row.doubt else None


def _areas(shape: Shape, scale: float) -> Sequence[Value]:
    disc = shape.disc_area * scale**2
    return (disc, None, None) if shape.area_cdr is None else (disc, disc * shape.area_cdr, disc * (1 - shape.area_cdr))


def _in_pixels(row: Row, context: Context) -> Sequence[Value] | None:
    return row.shape and (row.shape.disc_height, *_areas(row.shape, 1))


def _in_millimetres(row: Row, context: Context) -> Sequence[Value] | None:
    scale = row.mm_per_pixel
    return (row.shape.disc_height * scale, *_areas(row.shape, scale)) if row.shape and scale else None


def _rim(row: Row, context: Context) -> Sequence[Value] | None:
    shape, eye = row.shape, row.eye
    if shape is None or shape.rim_min_angle is None:
        return None
    size, size_source = row.disc_size
    angle = anatomical_angle(shape.rim_min_angle, eye) if eye else None
    sectors = shape.rim_bottom, shape.rim_top, *nasal_and_temporal(shape, eye)
    return (
        *sectors,
        isnt_holds(shape, eye),
        shape.rim_min,
        angle,
        shape.no_rim_degrees,
        ddls(shape, size),
        size,
        size_source,
    )


def _asymmetry(row: Row, context: Context) -> Sequence[Value] | None:
    if (gap := difference(row, context.patients.fellow(row))) is None:
        return None
    return abs(gap.vcdr), round(abs(gap.vcdr), 3) >= context.settings.asymmetry_flag, gap.mixed_sources


def _change(row: Row, context: Context) -> Sequence[Value] | None:
    if not row.facts.visit:
        return None
    change = context.patients.change(row)
    return context.patients.stands_for_visit(row), change and change.vcdr, change and change.mixed_sources


def _findings(row: Row, context: Context) -> Sequence[Value] | None:
    if not row.grader:
        return None
    grading = row.grading
    # A finding that nobody has looked for is unknown, not absent.
    absent = False if row.status in ("accepted", "corrected") and not grading.in_grid else None
    basis = (grading.basis or "nothing") if grading.status and row.rule == "single" else None
    marks = (name in grading.findings or absent for name in FINDINGS)
    return grading.flagged, *marks, grading.note, row.grader, row.rule, basis, grading.in_grid if row.reviewed else None


def _provenance(row: Row, context: Context) -> Sequence[Value]:
    facts, copy = row.facts, context.patients.copy_of(row)
    warning = row.eye_warning
    if copy and context.patients.misfiled(row):
        warning = "; ".join(filter(None, [warning, "the same photo is filed under another patient"]))
    sources = facts.patient_source, facts.visit_source, row.eye_source
    return row.model, *sources, bool(row.entry.missing), copy and copy.id, warning, context.masks.get(row.id)


def _sized(unit: str, length: str, area: str, decimals: int) -> list[Column]:
    return [
        Column(f"disc_height_{unit}", "number", f"The disc's vertical extent {length}.", decimals),
        *(
            Column(f"{part}_area_{unit}2", "number", f"The {part}'s area {area}.", decimals)
            for part in ("disc", "cup", "rim")
        ),
    ]


GROUPS = [
    Group(
        [
            Column("entry", "text", "A stable id of one eye in one photo."),
            Column(
                "file",
                "path",
                "The photo's path relative to the folder, with ./ before a name that looks like a formula.",
            ),
            Column("status", "text", f"One of: {', '.join(STATUSES)}."),
            Column("reason", "text", "Why it is disputed, ungradable or failed. Such rows have no measurements."),
            Column("patient", "text", "The patient's id."),
            Column("visit", "text", "The visit's date as YYYY-MM-DD, or its number."),
            Column("eye", "text", "OD (right) or OS (left). The grader outranks metadata, which outranks the pixels."),
        ],
        _identity,
    ),
    Group(
        [
            Column("vcdr", "number", "The cup's vertical extent over the disc's; 0 for an absent cup."),
            Column("vcdr_flag", "yes/no", "Whether vcdr reaches the study's threshold. 0 does not mean normal."),
            Column("hcdr", "number", "The cup's horizontal extent over the disc's."),
            Column("area_cdr", "number", "The cup's area over the disc's."),
            Column("cup", "text", "outlined, absent (a grader said so) or unknown."),
            Column("ovality", "number", "Short over long axis of the ellipse fitted to the disc."),
            Column(
                "torsion", "number", "The long axis's degrees from vertical, positive when its top leans temporally.", 1
            ),
        ],
        _ratios,
    ),
    Group(
        [
            Column(
                "tilt_probability",
                "number",
                "The tilt classifier's output. It has learned the disc's shape, not a diagnosis.",
                4,
            ),
            Column("tilted", "yes/no", "The grader's verdict, else whether tilt_probability is 0.5 or more."),
            Column("tilted_source", "text", "grader or model."),
            Column("doubt", "number", "From 0 to 1: how much the automatic result needs a look. Doubtful from 0.5.", 4),
            Column("doubt_reason", "text", "What made it doubtful."),
        ],
        _verdicts,
    ),
    Group(_sized("px", "in pixels", "in pixels, with any stretch of the photo undone", 1), _in_pixels),
    Group(
        _sized("mm", "in millimetres, where the scale is known", "in square millimetres, where the scale is known", 3),
        _in_millimetres,
    ),
    Group(
        [
            *(
                Column(f"rim_{sector}", "number", f"The mean rim over disc diameter in the {sector} 90° sector.")
                for sector in ("inferior", "superior", "nasal", "temporal")
            ),
            Column("isnt", "yes/no", "Whether inferior ≥ superior ≥ nasal ≥ temporal. Many healthy discs fail it."),
            Column("rim_min", "number", "The narrowest rim over the disc's diameter on the same axis."),
            Column("rim_min_angle", "integer", "Where it lies: 0° temporal, 90° superior, 180° nasal, 270° inferior."),
            Column("no_rim_degrees", "integer", "Over how many degrees in all the rim is under 0.02."),
            Column("ddls", "integer", "The Disc Damage Likelihood Scale's stage, 1 to 10."),
            Column("disc_size", "text", "small (under 1.5 mm), average or large (over 2.0 mm), as used for ddls."),
            Column("disc_size_source", "text", "grader, scale or assumed."),
        ],
        _rim,
    ),
    Group(
        [
            Column("asymmetry", "number", "The vCDR difference from the fellow eye at the same visit, without sign."),
            Column("asymmetry_flag", "yes/no", "Whether it reaches the study's threshold."),
            Column("asymmetry_mixed", "yes/no", "Whether the two values come from different models or graders."),
        ],
        _asymmetry,
    ),
    Group(
        [
            Column("stands_for_visit", "yes/no", "Whether this photo is the one that represents its eye at its visit."),
            Column("vcdr_change", "number", "The vCDR less that of the eye's first measured visit."),
            Column("vcdr_change_mixed", "yes/no", "Whether the two values come from different models or graders."),
        ],
        _change,
    ),
    Group(
        [
            Column("flagged", "yes/no", "Whether a grader flagged the eye for another look."),
            *(
                Column(name, "yes/no", f"{label}, as marked by a grader; empty where nobody has looked.")
                for name, label in FINDINGS.items()
            ),
            Column("note", "text", "The graders' notes."),
            Column("grader", "text", "Who produced the row; several are separated by semicolons."),
            Column("rule", "text", "How the final grading came about: single, mean or adjudicated."),
            Column(
                "started_from",
                "text",
                "What a single grader had on show: model, grader (another's outlines) or nothing.",
            ),
            Column("accepted_in_grid", "yes/no", "Whether it was accepted with a screenful of others."),
        ],
        _findings,
    ),
    Group(
        [
            Column("model", "text", "The model that analysed the photo."),
            Column("patient_source", "text", "DICOM, file name or list."),
            Column("visit_source", "text", "DICOM, file name or list."),
            Column("eye_source", "text", "grader, DICOM, file name, list or pixels."),
            Column("missing", "yes/no", "Whether the photo's file is gone, or now holds another picture."),
            Column("copy_of", "text", "The entry of another file with the same picture."),
            Column("warning", "text", "A contradiction that is worth checking."),
            Column("mask", "path", "The mask, relative to the masks' folder: 0 background, 128 rim, 255 cup."),
        ],
        _provenance,
    ),
]

COLUMNS = [column for group in GROUPS for column in group.columns]


def values_of(row: Row, context: Context) -> list[Value]:
    values: list[Value] = []
    for columns, values_in_group in GROUPS:
        values += values_in_group(row, context) or [None] * len(columns)
    return values
