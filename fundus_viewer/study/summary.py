"""A study in a few numbers, for the window and the summary report alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fundus_viewer.study.records import Settings
from fundus_viewer.study.rows import STATUSES, Row


def summary_lines(rows: Sequence[Row], settings: Settings) -> list[tuple[str, str]]:
    statuses = Counter(row.status for row in rows)
    vcdrs = np.array([row.vcdr for row in rows if row.vcdr is not None])
    lines = [("Eyes", f"{len(rows):,}"), ("Reviewed", f"{sum(row.reviewed for row in rows):,}")]
    if patients := {row.facts.patient for row in rows} - {""}:
        lines.append(("Patients", f"{len(patients):,}"))
    lines += [(status.capitalize(), f"{statuses[status]:,}") for status in STATUSES if statuses[status]]
    if vcdrs.size:
        low, median, high = np.percentile(vcdrs, [25, 50, 75])
        lines += [
            ("Median vCDR (quartiles)", f"{median:.2f} ({low:.2f} to {high:.2f})"),
            (
                f"vCDR ≥ {settings.vcdr_flag:.2f}",
                f"{int((vcdrs.round(3) >= settings.vcdr_flag).sum()):,} of {vcdrs.size:,}",
            ),
            ("Tilted", f"{sum(bool(row.tilted) for row in rows):,}"),
            ("Doubtful and unreviewed", f"{sum(row.doubtful for row in rows):,}"),
        ]
    return lines
