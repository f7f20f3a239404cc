"""The one-page summary of a study."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fundus_viewer.exchange import charts, readout
from fundus_viewer.exchange.pdf_page import COLUMN_LEFTS, COLUMN_WIDTH, MARGIN, TEXT_WIDTH, new_page
from fundus_viewer.exchange.pseudonyms import NAMELESS_SUMMARY
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.overview import common_flag, known_vcdrs, overview_lines
from fundus_viewer.study.rows import Row

_LINES_IN_A_SECTION, _PAIRS_OF_READERS = 5, 14  # as many as fit the page


def write_summary(path: Path, name: str | None, rows: Sequence[Row], agreements: Sequence[Agreement]) -> None:
    """`name` is the folder's, or None with pseudonyms."""
    left, right = COLUMN_LEFTS
    with new_page(path, NAMELESS_SUMMARY if name is None else "Study summary", name or "") as page:
        below = page.pairs(left, 108, overview_lines(rows), label_width=125, width=COLUMN_WIDTH)
        figure, axes = charts.new_chart(COLUMN_WIDTH / 72, 2.6)
        charts.plot_histogram(axes, known_vcdrs(rows), common_flag(rows))
        page.chart(right, 96, figure)
        y = max(below, 290) + 18
        sections = {
            "Graders": Counter(name for row in rows if row.reviewed for name in row.grader.split("; ")),
            "Models": Counter(row.model for row in rows if row.model),
            "Styles of the automatic results": Counter(
                row.style for row in rows if row.style and not row.grading.status
            ),
            "Without measurements": Counter(row.reason for row in rows if row.reason),
        }
        for title, counts in sections.items():
            if counts:
                page.text(MARGIN, y, title, 11, bold=True)
                lines = [(label, f"{count:,}") for label, count in counts.most_common(_LINES_IN_A_SECTION)]
                y = page.pairs(MARGIN, y + 15, lines, label_width=330, width=400) + 12
        if agreements:
            page.text(MARGIN, y, "Agreement on vCDR", 11, bold=True)
            lines = [_agreement_line(pair) for pair in agreements[:_PAIRS_OF_READERS]]
            page.pairs(MARGIN, y + 15, lines, label_width=270, width=TEXT_WIDTH)


def _agreement_line(pair: Agreement) -> tuple[str, str]:
    shown = {name: readout.number(value) for name, value in pair.figures.items()}
    limits = f"{shown['limit_low']} to {shown['limit_high']}"
    return (
        f"{pair.condition}: {pair.first} and {pair.second}",
        f"n = {len(pair.vcdrs)}, ICC {shown['vcdr_icc']}, bias {shown['vcdr_bias']} ({limits})",
    )
