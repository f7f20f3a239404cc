"""The one-page patient report and the study summary."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from fundus_viewer.anatomy.analysis import Eye, Outlines
from fundus_viewer.anatomy.measures import rim_profile
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.exchange import charts, readout
from fundus_viewer.exchange.columns import Context
from fundus_viewer.exchange.pdf_page import GREY, MARGIN, WIDTH, Page, new_page
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.patients import best_photo, runs_of_one_source, visit_order, visit_position
from fundus_viewer.study.records import FINDINGS
from fundus_viewer.study.rows import Row
from fundus_viewer.study.summary import summary_lines

Illustrator = Callable[[Row], tuple[Outlines | None, Pixels | None]]
_COLUMN = (WIDTH - 2 * MARGIN - 24) / 2
_EYES: tuple[Eye, Eye] = ("OD", "OS")
_MEASURES = ("hCDR", "Area CDR", "Narrowest rim", "Rim I S N T", "ISNT", "DDLS", "Ovality", "Tilt")


def write_patient_report(path: Path, rows: Sequence[Row], context: Context, illustrate: Illustrator) -> None:
    """Each eye's latest visit, the right eye on the left as when facing the patient, and the trend of both."""
    shown = {eye: _latest([row for row in rows if row.eye == eye]) for eye in (*_EYES, None)}
    unknown = shown.pop(None)
    patient = rows[0].facts.patient
    with new_page(path, "Optic disc report", f"Patient {patient}" if patient else f"Photo {rows[0].file}") as page:
        for number, eye in enumerate(_EYES):
            x = MARGIN + number * (_COLUMN + 24)
            if (row := shown[eye]) is None:
                row, unknown = unknown, None
            page.text(x, 104, readout.EYE_NAMES[row.eye if row else eye], 12, bold=True)
            if row:
                _eye_column(page, x, row, context, illustrate)
            else:
                page.text(x, 120, "No photo", colour=GREY)
        _trend(page, rows[0], context)


def _latest(rows: Sequence[Row]) -> Row | None:
    last = max((row.facts.visit for row in rows), key=visit_order, default=None)
    return None if last is None else best_photo(row for row in rows if row.facts.visit == last)


def _eye_column(page: Page, x: float, row: Row, context: Context, illustrate: Illustrator) -> None:
    page.text(x, 118, " · ".join(filter(None, [readout.visit_text(row), row.file])), 8, colour=GREY, width=_COLUMN)
    outlines, picture = illustrate(row)
    if picture is not None:
        page.picture(x, 126, 200, picture)
    flagged = row.vcdr_flagged(context.settings)
    page.text(
        x, 350, f"vCDR {readout.vcdr_text(row, context.settings)}", 16, True, charts.WARNING if flagged else charts.INK
    )
    if flagged:
        page.text(x + 120, 350, f"▲ at or above {context.settings.vcdr_flag:.2f}", 8.5, colour=charts.WARNING)
    caution = row.reason or (
        f"Doubtful: {row.entry.remarks}" if row.doubtful else "" if row.reviewed else "Not reviewed by a grader"
    )
    page.text(x, 364, caution, 8.5, colour=charts.WARNING, width=_COLUMN)
    texts = readout.measurement_texts(row)
    pairs = [(label, texts.get(label, readout.UNKNOWN)) for label in _MEASURES] + [
        ("Asymmetry", readout.asymmetry_text(row, context.patients.fellow(row), context.settings)),
        ("Findings", ", ".join(FINDINGS[name] for name in row.grading.findings) or "none marked"),
        ("Note", row.grading.note or readout.UNKNOWN),
        ("Grader", f"{row.grader} ({row.status})" if row.grader else readout.UNKNOWN),
        ("Model", row.model or readout.UNKNOWN),
    ]
    below = page.pairs(x, 380, pairs, 78, _COLUMN)
    if outlines and (profile := rim_profile(outlines, row.entry.stretch)) is not None:
        figure, axes = charts.new_chart(_COLUMN / 72, 1.25)
        charts.plot_rim(axes, profile, row.eye)
        page.chart(x, below - 4, figure)


def _trend(page: Page, row: Row, context: Context) -> None:
    visits = [context.patients.visits(row, eye) for eye in _EYES]
    if max(sum(visit.vcdr is not None for visit in of_eye) for of_eye in visits) < 2:
        return
    page.text(MARGIN, 650, "vCDR over time", 11, bold=True)
    figure, axes = charts.new_chart((WIDTH - 2 * MARGIN) / 72, 1.8)
    for of_eye, eye, colour, marker in zip(visits, _EYES, (charts.ACCENT, charts.INK), "os", strict=True):
        charts.plot_trend(axes, of_eye, eye, colour, marker)
    axes.axhline(context.settings.vcdr_flag, color=charts.WARNING, linestyle="--", linewidth=0.8)
    ticks = {visit_position(visit): readout.visit_text(visit) for of_eye in visits for visit in of_eye}
    positions = sorted(ticks)[:: -(-len(ticks) // 6)]
    axes.set_xticks(positions, [ticks[position] for position in positions])
    axes.set_ylim(0, 1)
    axes.legend(fontsize=8, frameon=False, ncols=2, loc="lower left")
    page.chart(MARGIN, 656, figure)
    broken = any(len(runs_of_one_source(of_eye)) > 1 for of_eye in visits)
    legend = "Hollow marks are automatic results." + " The line breaks where the model or grader changes." * broken
    page.text(MARGIN, 796, legend, 8, colour=GREY)


def write_summary(
    path: Path, name: str, rows: Sequence[Row], context: Context, agreements: Sequence[Agreement]
) -> None:
    with new_page(path, "Study summary", name) as page:
        below = page.pairs(MARGIN, 108, summary_lines(rows, context.settings), 125, _COLUMN)
        figure, axes = charts.new_chart(_COLUMN / 72, 2.6)
        charts.plot_histogram(axes, [row.vcdr for row in rows if row.vcdr is not None], context.settings.vcdr_flag)
        page.chart(MARGIN + _COLUMN + 24, 96, figure)
        y = max(below, 290) + 18
        sections = {
            "Graders": Counter(name for row in rows if row.reviewed for name in row.grader.split("; ")),
            "Models": Counter(row.model for row in rows if row.model),
            "Without measurements": Counter(row.reason for row in rows if row.reason),
        }
        for title, counts in sections.items():
            if counts:
                page.text(MARGIN, y, title, 11, bold=True)
                y = page.pairs(MARGIN, y + 15, [(k, f"{n:,}") for k, n in counts.most_common(5)], 330, 400) + 12
        if agreements:
            page.text(MARGIN, y, "Agreement on vCDR", 11, bold=True)
            page.pairs(MARGIN, y + 15, [_agreement_line(pair) for pair in agreements[:14]], 270, WIDTH - 2 * MARGIN)


def _agreement_line(pair: Agreement) -> tuple[str, str]:
    icc, bias, low, high = (
        readout.number(pair.figures[n]) for n in ("vcdr_icc", "vcdr_bias", "limit_low", "limit_high")
    )
    return (
        f"{pair.condition}: {pair.first} and {pair.second}",
        f"n = {len(pair.vcdrs)}, ICC {icc}, bias {bias} ({low} to {high})",
    )
