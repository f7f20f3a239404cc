"""CSV files that open correctly in Excel, pandas and R, and in which text stays text."""

import csv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fundus_viewer.files import written_aside

Value = str | float | int | bool | None
_FORMULA_SIGNS = ("=", "+", "-", "@")


class Column(NamedTuple):
    name: str
    kind: Literal["text", "path", "yes/no", "integer", "number"]
    meaning: str = ""
    decimals: int = 3


def text_columns(*names: str) -> list[Column]:
    return [Column(name, "path" if name == "file" else "text") for name in names]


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


def write_records(path: Path, columns: Sequence[Column], records: Iterable[dict[str, Value]]) -> None:
    """Each record gives its cells by column name; the others stay empty."""
    write_table(path, columns, ([record.get(column.name) for column in columns] for record in records))


def _formatter(column: Column) -> Callable[[Any], object]:
    if column.kind == "number":
        template = f"{{:z.{column.decimals}f}}"  # z: never a minus before a zero
        return template.format
    if column.kind in ("yes/no", "integer"):
        return int
    guard = "./" if column.kind == "path" else "'"
    return lambda text: guard + text if text.lstrip().startswith(_FORMULA_SIGNS) else text
