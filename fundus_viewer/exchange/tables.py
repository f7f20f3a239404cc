"""CSV files that open correctly in Excel, pandas and R, and in which text stays text."""

import csv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from fundus_viewer.exchange.columns import COLUMNS, Column, Context, Value, values_of
from fundus_viewer.files import written_aside
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.records import Facts, Revision
from fundus_viewer.study.rows import Row

_FORMULA_SIGNS = {"=", "+", "-", "@"}


def _formatter(column: Column) -> Callable[[Any], object]:
    if column.kind == "number":
        return f"{{:z.{column.decimals}f}}".format
    if column.kind in ("yes/no", "integer"):
        return int
    guard = "./" if column.kind == "path" else "'"
    return lambda text: guard + text if text.lstrip()[:1] in _FORMULA_SIGNS else text


def write_table(path: Path, columns: Sequence[Column], rows: Iterable[Sequence[Value]]) -> None:
    formatters = [_formatter(column) for column in columns]
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    with written_aside(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(column.name for column in columns)
        writer.writerows(
            [None if value is None else format_(value) for format_, value in zip(formatters, row, strict=True)]
            for row in rows
        )


def text_columns(*names: str) -> list[Column]:
    return [Column(name, "path" if name == "file" else "text", "") for name in names]


def write_report(path: Path, rows: Iterable[Row], context: Context) -> None:
    write_table(path, COLUMNS, (values_of(row, context) for row in rows))


def write_dictionary(path: Path) -> None:
    write_table(path, text_columns("column", "type", "meaning"), (column[:3] for column in COLUMNS))


def write_audit(path: Path, revisions: Iterable[tuple[Row, Revision]]) -> None:
    names = (
        "entry file revision parents line grader time action status reason started_from model eye findings "
        "note patient visit"
    )
    columns = [
        *text_columns(*names.split()),
        Column("vcdr", "number", ""),
        *(Column(name, "yes/no", "") for name in ("tilted", "flagged", "accepted_in_grid", "left_out")),
    ]

    def cells(row: Row, revision: Revision) -> list[Value]:
        state = revision.state
        known: dict[str, Any] = vars(state) | revision._asdict()
        known |= {"entry": row.id, "file": row.file, "revision": revision.id, "parents": " ".join(revision.parents)}
        if not isinstance(state, Facts):
            known |= {
                "started_from": state.basis,
                "findings": " ".join(state.findings),
                "accepted_in_grid": state.in_grid,
            }
            known["vcdr"] = state.shape and state.shape.vcdr
        return [known.get(column.name) for column in columns]

    write_table(path, columns, (cells(row, revision) for row, revision in revisions))


def write_agreement(path: Path, agreements: Sequence[Agreement]) -> None:
    names = list(agreements[0].figures) if agreements else []
    columns = text_columns("first", "second", "condition") + [
        Column(n, "integer" if n == "eyes" else "number", "") for n in names
    ]
    write_table(path, columns, ([a.first, a.second, a.condition, *a.figures.values()] for a in agreements))
