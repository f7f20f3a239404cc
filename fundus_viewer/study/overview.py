"""A study in a few numbers, for the window and the summary report alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fundus_viewer.study.rows import STATUSES, Row
from fundus_viewer.study.settings import Settings


def known_vcdrs(rows: Sequence[Row]) -> list[float]:
    return [row.vcdr for row in rows if row.vcdr is not None]


def overview_lines(rows: Sequence[Row], settings: Settings) -> list[tuple[str, str]]:
    statuses = Counter(row.status for row in rows)
    lines = [("Eyes", f"{len(rows):,}"), ("Reviewed", f"{sum(row.reviewed for row in rows):,}")]
    if patients := {row.facts.patient for row in rows if row.facts.patient}:
        lines.append(("Patients", f"{len(patients):,}"))
    lines += [(status.capitalize(), f"{statuses[status]:,}") for status in STATUSES if statuses[status]]
    if vcdrs := known_vcdrs(rows):
        low, median, high = np.percentile(vcdrs, [25, 50, 75])
        flagged = sum(map(settings.flags_vcdr, vcdrs))
        lines += [
            ("Median vCDR (quartiles)", f"{median:.2f} ({low:.2f} to {high:.2f})"),
            (f"vCDR ≥ {settings.vcdr_flag:.2f}", f"{flagged:,} of {len(vcdrs):,}"),
            ("Tilted", f"{sum(bool(row.tilted) for row in rows):,}"),
            ("Doubtful and unreviewed", f"{sum(row.doubtful for row in rows):,}"),
        ]
    return lines
