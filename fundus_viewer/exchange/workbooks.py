"""A table as an Excel workbook, which opens alike in every country. Text stays text, and there are no formulas."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import xlsxwriter

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange.csv_files import Column, Value
from fundus_viewer.files import written_aside

MAX_ROWS = 1_048_575  # under the header
_LEAST_WIDTH, _TEXT_WIDTH = 9, 16  # characters
_SAVED = datetime(2000, 1, 1)  # the real day could date a visit


def write_workbook(path: Path, columns: Sequence[Column], rows: Iterable[Sequence[Value]]) -> None:
    with written_aside(path) as scratch, xlsxwriter.Workbook(scratch, {"constant_memory": True}) as workbook:
        workbook.set_properties({"created": _SAVED})
        sheet = workbook.add_worksheet("Report")
        are_text = [column.kind in ("text", "path") for column in columns]
        for number, (column, is_text) in enumerate(zip(columns, are_text, strict=True)):
            width = max(len(column.name) + 3, _TEXT_WIDTH if is_text else _LEAST_WIDTH)
            sheet.set_column(number, number, width, workbook.add_format({"num_format": _number_format(column)}))
        sheet.write_row(0, 0, [column.name for column in columns], workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 2)
        line = 0
        for line, values in enumerate(rows, 1):
            if line > MAX_ROWS:
                raise FundusError(f"{path} would have more rows than Excel takes. Export CSV instead.")
            for number, value in enumerate(values):
                if isinstance(value, str):
                    if value:
                        sheet.write_string(line, number, value)
                elif value is not None:
                    sheet.write_number(line, number, round(float(value), columns[number].decimals))
        sheet.autofilter(0, 0, line, len(columns) - 1)


def first_value(path: Path) -> str | None:
    """Under the header of a workbook that is as we wrote it; None for any other file."""
    import openpyxl

    try:
        with path.open("rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True)
            return (workbook.active["A2"].value or "") if workbook.properties.modified == _SAVED else None
    except Exception:  # a damaged one raises all kinds
        return None


def _number_format(column: Column) -> str:
    if column.kind in ("text", "path"):
        return "@"  # so that an id stays text when somebody edits it
    return f"0.{'0' * column.decimals}" if column.kind == "number" else "0"
