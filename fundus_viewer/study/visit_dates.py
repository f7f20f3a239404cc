"""Reading a visit's date as people write it, and never guessing."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from dateutil import parser

_ADVICE = "write it as 2024-03-31"
_VISIT_NUMBER = re.compile(r"\d{1,3}")
_SPREADSHEET_SERIAL = re.compile(r"\d{4,7}([.,]\d+)?")
_UNUSUAL_SEPARATOR = re.compile(r"(?<=\d)(_|\. | ?[년월年月] ?)(?=\d)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)\D(\d\d?)\D\d")
# They differ in year, month and day, so a part that the parser makes up comes out differently with each.
_TWO_DEFAULTS = datetime(4, 1, 1), datetime(8, 3, 3)


def parse_visit(text: str, day_first: bool | None = None) -> str:
    """An ISO date or a visit number. A date that could be read two ways needs `day_first`."""
    if not text:
        return ""
    if _VISIT_NUMBER.fullmatch(text):
        return str(int(text))
    if _SPREADSHEET_SERIAL.fullmatch(text):
        raise ValueError(f"“{text}” is no date; {_ADVICE}")
    text = _UNUSUAL_SEPARATOR.sub("-", text).rstrip("일日.")
    if re.match(r"\d{4}", text):  # after the year comes the month
        day_first = False
    if day_first is not None:
        return _whole_date(text, day_first).isoformat()
    day = _whole_date(text, day_first=True)
    if day != _whole_date(text, day_first=False):
        raise ValueError(f"“{text}” could be day first or month first; say which, or {_ADVICE}")
    return day.isoformat()


def evidently_day_first(dates: Sequence[str]) -> bool | None:
    """Day first or month first, where a number over 12 in some date shows it and none contradicts it."""
    numbers = [(int(found[1]), int(found[2])) for found in map(_DAY_AND_MONTH.match, dates) if found]
    shown = {first > 12 for first, second in numbers if max(first, second) > 12}
    return shown.pop() if len(shown) == 1 else None


def _whole_date(text: str, day_first: bool) -> date:
    try:
        one, other = (parser.parse(text, default=default, dayfirst=day_first).date() for default in _TWO_DEFAULTS)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"“{text}” is no date; {_ADVICE}") from error
    if one != other:
        raise ValueError(f"“{text}” is no whole date; {_ADVICE}")
    return one
