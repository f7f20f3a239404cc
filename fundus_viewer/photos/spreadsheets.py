"""The cells of a CSV file or an Excel workbook, as the text that their owner sees."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fundus_viewer.errors import FundusError

MAX_BYTES, MAX_UNPACKED_BYTES = 2**26, 2**29
MAX_ROWS, MAX_COLUMNS = 1_048_576, 200  # Excel's own; further columns of a workbook are not looked at
_PADDED = re.compile(r'(?P<prefix>("[^"]*"|\\.)*)(?P<zeros>0+)')  # a number format that shows 7 as 007 or A007
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Line(NamedTuple):
    place: str  # for a message, such as "line 3"
    cells: list[str]


class UnknownEncoding(FundusError):
    """A guess would turn Sørensen into Sřrensen, so the user has to say."""


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FundusError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB for a list.")
        return path.read_bytes()
    except OSError as error:
        raise FundusError(f"Cannot read {path}: {error.strerror}.") from error


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def ways_to_split(path: Path, data: bytes, encoding: str) -> Iterator[list[Line]]:
    """The text's lines under each of the usual separators."""
    text = _decoded(path, data, encoding)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            yield [Line(f"line {reader.line_num}", [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise FundusError(f"{path}, line {reader.line_num}: {error}.") from error


def sheets_of(path: Path, data: bytes) -> dict[str, list[Line]]:
    """By name, those that are not hidden."""
    import openpyxl

    if data.startswith(_OLD_EXCEL):
        raise FundusError(f"{path} is an old or password-protected workbook. Save it as .xlsx, without a password.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise FundusError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB, the limit for a list.")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it does not know
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _lines_of(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"}
    except FundusError:
        raise
    except Exception as error:  # a damaged one raises all kinds
        raise FundusError(f"{path} is damaged, or is no .xlsx workbook ({error}). Save it as .xlsx or CSV.") from error


def _decoded(path: Path, data: bytes, encoding: str) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.startswith(codecs.BOM_UTF8) or not encoding:
        encoding = "utf-8-sig"
    advice = "Save it as “CSV UTF-8”, or name its encoding, such as cp1252 for Western Europe."
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise UnknownEncoding(f"There is no encoding “{encoding}”. {advice}") from error
    except UnicodeError as error:
        raise UnknownEncoding(f"{path} is not {encoding.removesuffix('-sig').upper()} text. {advice}") from error
    if "\0" in text:
        raise UnknownEncoding(f"{path} is no text, or is UTF-16 without its mark. {advice}")
    return text


def _lines_of(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # some programs state a wrong size
    lines = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROWS:
            raise ValueError("a sheet has more rows than Excel allows")
        if any(cells := [_as_shown(cell) for cell in row[:MAX_COLUMNS]]):
            lines.append(Line(f"sheet “{sheet.title}”, row {number}", cells))
    return lines


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        if abs(value) >= 10**15:  # Excel has rounded it, which this form gives away
            return f"{value:E}"
        shown = _PADDED.fullmatch(cell.number_format)
        return (
            re.sub(r'["\\]', "", shown["prefix"]) + str(int(value)).zfill(len(shown["zeros"]))
            if shown
            else str(int(value))
        )
    return "" if value is None else str(value).strip()
