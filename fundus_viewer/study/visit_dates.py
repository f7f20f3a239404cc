"""Reading a visit's date as people write it, and never guessing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Literal, get_args

from dateutil import parser

DateOrder = Literal["day", "month", "year"]  # which comes first

_ADVICE = "write it as 2024-03-31"
_VISIT_NUMBER = re.compile(r"\d{1,3}")
_SPREADSHEET_SERIAL = re.compile(r"\d{4,7}([.,]\d+)?")
_UNUSUAL_SEPARATOR = re.compile(r"(?<=\d)(_|\. | ?[년월年月] ?)(?=\d)")
# Wherever they stand, such as after a weekday or a time.
_THREE_NUMBERS = re.compile(r"(?<![\d:])(\d\d?)(?: ?[^\w\s:] ?| )(\d\d?)(?: ?[^\w\s:] ?| )'?(\d{4}|\d\d?)(?![\d:])")
_STARTS_WITH_YEAR = re.compile(r"(19|20)\d\d")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_YEARS = range(1900, 2100)  # a Buddhist or Hijri year must not pass for ours
_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
# They differ in year, month and day, so a part that the parser makes up comes out differently with each.
_TWO_DEFAULTS = datetime(4, 1, 1), datetime(8, 3, 3)


def order_of(day_first: bool | None) -> DateOrder | None:
    if day_first is None:
        return None
    return "day" if day_first else "month"


def parse_visit(text: str, order: DateOrder | None = None) -> str:
    """An ISO date or a visit number. A date that could be read two ways needs the `order`, and must then fit it."""
    if not text:
        return ""
    if _VISIT_NUMBER.fullmatch(text):
        return str(int(text))
    if _SPREADSHEET_SERIAL.fullmatch(text):
        raise ValueError(f"“{text}” is no date; {_ADVICE}")
    if (readings := _readings(text)) is None:
        return _checked(text, _whole_date(text, order))
    if not readings:
        raise ValueError(f"“{text}” is no date; {_ADVICE}")
    if order is None and len(set(readings.values())) > 1:
        raise ValueError(
            f"“{text}” could be {' or '.join(f'{each} first' for each in readings)}; say which, or {_ADVICE}"
        )
    if order is not None and order not in readings:
        raise ValueError(
            f"“{text}” cannot have its {order} first, which is the order given or shown by the other dates"
        )
    return _checked(text, readings[order or next(iter(readings))])


def evident_order(dates: Sequence[str]) -> DateOrder | None:
    """The one order that fits them, if there is just one. A later date that contradicts it is then refused."""
    fitting = set(get_args(DateOrder))
    for text in dict.fromkeys(dates):
        fitting = fitting.intersection(_readings(text) or ()) or fitting
    return fitting.pop() if len(fitting) == 1 else None


def _checked(text: str, day: date) -> str:
    if day.year not in _YEARS:
        raise ValueError(f"“{text}” lies in the year {day.year}; {_ADVICE}")
    return day.isoformat()


def _tidied(text: str) -> str:
    return _UNUSUAL_SEPARATOR.sub("-", " ".join(text.split())).rstrip("일日.")


def _readings(text: str) -> dict[DateOrder, date] | None:
    """In each order that gives a date. None where a month's name or a long year in front leaves no choice."""
    if _STARTS_WITH_YEAR.match(text) or (numbers := _THREE_NUMBERS.search(_tidied(text))) is None:
        return None
    readings = {}
    for order, formats in _FORMATS.items():
        for format_ in formats:
            with suppress(ValueError):
                readings[order] = datetime.strptime(" ".join(numbers.groups()), format_).date()
    return readings


def _whole_date(text: str, order: DateOrder | None) -> date:
    tidied = _tidied(text)
    starts_with_year = _STARTS_WITH_YEAR.match(tidied) is not None
    if not (starts_with_year or _MONTH_NAME.search(tidied)):
        raise ValueError(f"“{text}” is no date; {_ADVICE}")
    try:
        one, other = (
            parser.parse(tidied, default=default, yearfirst=starts_with_year or order == "year", ignoretz=True).date()
            for default in _TWO_DEFAULTS
        )
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"“{text}” is no date; {_ADVICE}") from error
    if one != other:
        raise ValueError(f"“{text}” is no whole date; {_ADVICE}")
    return one
