"""The one-page report on a patient."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from fundus_viewer.anatomy.analysis import EYES
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import rim_profile
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.exchange import charts, readout
from fundus_viewer.exchange.pdf_page import COLUMN_LEFTS, COLUMN_WIDTH, GREY, MARGIN, TEXT_WIDTH, Page, new_page
from fundus_viewer.exchange.pictures import in_diagram
from fundus_viewer.study.patients import Patients, best_photo, runs_of_one_source, visit_order, visit_position
from fundus_viewer.study.revisions import FINDINGS
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined

Illustrator = Callable[[Row, Marks], Pixels | None]
_MEASURES = ("hCDR", "Area CDR", "Narrowest rim", "Least rim ÷ axis", "DDLS", "Disc size", "Quality", "Ovality", "Tilt")
_TREND_STYLES = {"OD": (charts.ACCENT, "o"), "OS": (charts.INK, "s")}  # colour and marker
_MOST_DATES_ON_AXIS = 6
_RIM_HEIGHT, _TREND_TOP = 90, 650
_PICTURE_SIDE, _DIAGRAM_SIDE, _RIM_COLOUR = 156, 38, "#b3d5e8"
_LABEL_PLACES = {"top": (0, -30), "right": (30, 0), "bottom": (0, 29), "left": (-30, 0)}


def write_patient_report(path: Path, rows: Sequence[Row], patients: Patients, illustrate: Illustrator) -> None:
    """Each eye's latest visit, the right eye on the left as when facing the patient, and the trend of both."""
    of_unknown_side = _latest([row for row in rows if row.eye is None])
    patient = rows[0].facts.patient
    whose = joined(", in ", f"Patient {patient}", rows[0].study) if patient else f"Photo {rows[0].file}"
    with new_page(path, "Optic disc report", whose) as page:
        for x, eye in zip(COLUMN_LEFTS, EYES, strict=True):
            row = _latest([row for row in rows if row.eye == eye])
            if row is None:  # it takes the first free column
                row, of_unknown_side = of_unknown_side, None
            page.text(x, 104, readout.eye_text(row) if row else readout.EYE_NAMES[eye], 12, bold=True)
            if row:
                _eye_column(page, x, row, patients, illustrate)
            else:
                page.text(x, 120, "No photo", colour=GREY)
        _trend(page, rows[0], patients)


def _latest(rows: Sequence[Row]) -> Row | None:
    rows = [row for row in rows if not row.entry.missing] or rows
    last = max((row.facts.visit for row in rows), key=visit_order, default=None)
    return None if last is None else best_photo(row for row in rows if row.facts.visit == last)


def _caution(row: Row) -> str:
    if row.grading.cup_unjudgeable:
        return "The cup cannot be judged"
    if row.reason or row.reviewed:
        return row.reason or (f"Needs a ruling: {row.needs_ruling}" if row.needs_ruling else "")
    if row.doubtful:
        return f"Doubtful: {row.doubt_reason}"
    caution = readout.style_caution(row)
    return f"Not reviewed. {caution}" if caution else "Not reviewed by a grader"


def _findings(row: Row) -> str:
    unmarked = "none marked" if row.grading.is_examined else readout.UNKNOWN
    marked = [name for name in reversed(FINDINGS) if name in row.grading.findings]
    texts = (joined(" ", FINDINGS[name], readout.places_text(name, row.grading.lesions, row)) for name in marked)
    return "; ".join(texts) or unmarked


def _rim_diagram(page: Page, x: float, y: float, row: Row, marks: Marks) -> None:
    """Around that point."""
    for kind, outline in in_diagram(marks, row.entry.summary.stretch, _DIAGRAM_SIDE).outlines():
        page.shape(outline.points + np.array([x, y]), "#ffffff" if kind.inside_disc else _RIM_COLOUR)
    for side, (letter, width) in readout.rim_labels(row).items():
        across, down = _LABEL_PLACES[side]
        page.centred(x + across, y + down - 1, letter, 7, GREY)
        page.centred(x + across, y + down + 7, width, 8)
    page.centred(x, y + 54, "Rim ÷ disc height", 7, GREY)


def _eye_column(page: Page, x: float, row: Row, patients: Patients, illustrate: Illustrator) -> None:
    page.text(x, 118, joined(" · ", readout.visit_text(row), row.file), 8, colour=GREY, width=COLUMN_WIDTH)
    marks = row.marks
    if marks and (picture := illustrate(row, marks)) is not None:
        page.picture(x, 126, _PICTURE_SIDE, picture)
    if marks and row.vcdr is not None:
        _rim_diagram(page, x + (_PICTURE_SIDE + COLUMN_WIDTH) / 2 + 2, 195, row, marks)
    colour = charts.WARNING if row.vcdr_flagged else charts.INK
    page.text(x, 306, f"vCDR {readout.vcdr_text(row)}", 16, bold=True, colour=colour)
    if row.vcdr_flagged:
        page.text(x + 120, 306, f"{readout.FLAG} at or above {row.settings.vcdr_flag:.2f}", 8.5, colour=colour)
    referral = "Marked for referral" if "refer" in row.grading.findings else ""
    below = page.paragraph(
        x, 320, joined(". ", referral, _caution(row)), COLUMN_WIDTH, most_lines=3, colour=charts.WARNING
    )
    texts = readout.measurement_texts(row) | {"Quality": readout.quality_text(row)}
    pairs = [
        *((label, texts.get(label, readout.UNKNOWN)) for label in _MEASURES),
        ("Asymmetry", readout.asymmetry_text(row, patients.fellow(row))),
        ("Findings", _findings(row)),
        *(
            [("Study's fields", answers)]
            if (answers := readout.answers_text(row.grading.answers, row.settings.form))
            else []
        ),
        ("Note", row.grading.note or readout.UNKNOWN),
        ("Grader", f"{row.grader} ({row.status})" if row.grader else readout.UNKNOWN),
        ("Model", "; ".join(row.models) or readout.UNKNOWN),
    ]
    if row.status == "automatic" and row.style:
        pairs.append(("Without style", f"vCDR {readout.number(row.model_vcdr)}; style {row.style}"))
    if likely := readout.range_text(row):
        page.text(x + 120, 295, f"90% range {likely}", 8.5, colour=GREY)
    below = page.pairs(x, below + 3, pairs, label_width=78, width=COLUMN_WIDTH, most_lines=4)
    has_room = below + _RIM_HEIGHT < (_TREND_TOP if _has_trend(row, patients) else 790)
    if has_room and marks and (profile := rim_profile(marks, row.entry.summary.stretch)) is not None:
        figure, axes = charts.new_chart(COLUMN_WIDTH / 72, _RIM_HEIGHT / 72)
        charts.plot_rim(axes, profile, row.eye)
        page.chart(x, below - 4, figure)


def _has_trend(row: Row, patients: Patients) -> bool:
    return any(sum(visit.vcdr is not None for visit in patients.visits(row, eye)) > 1 for eye in EYES)


def _trend(page: Page, row: Row, patients: Patients) -> None:
    visits = {eye: patients.visits(row, eye) for eye in EYES}
    if not _has_trend(row, patients):
        return
    page.text(MARGIN, _TREND_TOP, "vCDR over time", 11, bold=True)
    figure, axes = charts.new_chart(TEXT_WIDTH / 72, 1.8)
    for eye in EYES:
        charts.plot_trend(axes, visits[eye], eye, *_TREND_STYLES[eye])
    axes.axhline(row.settings.vcdr_flag, color=charts.WARNING, linestyle="--", linewidth=0.8)
    dates = {visit_position(visit): readout.visit_text(visit) for of_eye in visits.values() for visit in of_eye}
    positions = sorted(dates)[:: math.ceil(len(dates) / _MOST_DATES_ON_AXIS)]
    axes.set_xticks(positions, [dates[position] for position in positions])
    axes.set_ylim(0, 1)
    axes.legend(fontsize=8, frameon=False, ncols=2, loc="lower left")
    page.chart(MARGIN, _TREND_TOP + 6, figure)
    legend = "Hollow marks are automatic results."
    if any(len(runs_of_one_source(of_eye)) > 1 for of_eye in visits.values()):
        legend += " The line breaks where the model or grader changes, or the style makes the step."
    page.text(MARGIN, 796, legend, 8, colour=GREY)
