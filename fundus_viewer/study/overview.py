"""A study in a few numbers, for the window and the summary report alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fundus_viewer.study.patients import owner
from fundus_viewer.study.rows import STATUSES, Row


def known_vcdrs(rows: Sequence[Row]) -> list[float]:
    return [row.vcdr for row in rows if row.vcdr is not None]


def common_flag(rows: Sequence[Row]) -> float | None:
    """None where their studies flag from different vCDRs."""
    flags = {row.settings.vcdr_flag for row in rows}
    return flags.pop() if len(flags) == 1 else None


def overview_lines(rows: Sequence[Row]) -> list[tuple[str, str]]:
    statuses = Counter(row.status for row in rows)
    lines = [("Eyes", f"{len(rows):,}"), ("Reviewed", f"{sum(row.reviewed for row in rows):,}")]
    if patients := {owner(row) for row in rows if row.facts.patient}:
        lines.append(("Patients", f"{len(patients):,}"))
    lines += [(status.capitalize(), f"{statuses[status]:,}") for status in STATUSES if statuses[status]]
    others = {
        "Need a ruling": sum(bool(row.needs_ruling) for row in rows),
        "Photos that are gone": sum(row.entry.missing for row in rows),
    }
    lines += [(name, f"{count:,}") for name, count in others.items() if count]
    if vcdrs := known_vcdrs(rows):
        low, median, high = np.percentile(vcdrs, [25, 50, 75])
        flag, flagged = common_flag(rows), sum(bool(row.vcdr_flagged) for row in rows)
        lines += [
            ("Median vCDR (quartiles)", f"{median:.2f} ({low:.2f} to {high:.2f})"),
            ("Flagged by their study" if flag is None else f"vCDR ≥ {flag:.2f}", f"{flagged:,} of {len(vcdrs):,}"),
            ("Tilted", f"{sum(bool(row.tilted) for row in rows):,}"),
            ("Doubtful and unreviewed", f"{sum(row.doubtful for row in rows):,}"),
        ]
    return lines
