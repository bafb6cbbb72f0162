"""Dates as people type them and spreadsheets save them. None is guessed."""

import re
from calendar import month_name
from contextlib import suppress
from datetime import date
from enum import StrEnum

_TIME_OF_DAY = re.compile(r"(?:t|,? )\d\d?:\d\d(?::[\d.]+)? ?(?:[ap]m)? ?(?:z|utc|[+-][\d:]+)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?")
# Digits, or letters other than the Chinese, Japanese and Korean marks for year, month and day.
_PART = re.compile(r"\d+|[^\W\d_年月日년월일]+")
_LONGEST_DATE = 60
_FIRST_YEAR_OF_LAST_CENTURY = 69  # As POSIX reads two digits.


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def spell(day: date) -> str:
    """The date in a form that nobody can misread."""
    return f"{day.day} {day:%b %Y}"


def readings(text: str) -> dict[DateOrder | None, date]:
    """The days that the text could mean; under None if the order is not at issue."""
    if len(text) > _LONGEST_DATE:
        return {}
    plain = " ".join(text.casefold().split())
    bare = _ORDINAL.sub("", _WEEKDAY.sub("", _TIME_OF_DAY.sub("", plain)))
    orders: dict[DateOrder | None, tuple[str, str, str]]
    match _PART.findall(bare):
        case [packed] if len(packed) == len("YYYYMMDD"):
            orders = {None: (packed[:4], packed[4:6], packed[6:])}
        case [year, month, day] if len(year) == 4 and year.isdigit():
            orders = {None: (year, month, day)}
        case [day, month, year] if month.isalpha():
            orders = {None: (year, month, day)}
        case [month, day, year] if month.isalpha() or month.lstrip("0") == day.lstrip("0"):
            orders = {None: (year, month, day)}
        case [first, second, year]:
            orders = {
                DateOrder.DAY_FIRST: (year, second, first),
                DateOrder.MONTH_FIRST: (year, first, second),
            }
        case _:
            return {}
    return {order: found for order, parts in orders.items() if (found := _date(*parts))}


def _date(year: str, month: str, day: str) -> date | None:
    names = [name.casefold() for name in month_name]
    named = [n for n, name in enumerate(names) if len(month) >= 3 and name.startswith(month)]
    with suppress(ValueError, OverflowError):
        if len(year) == 2:
            year = ("19" if int(year) >= _FIRST_YEAR_OF_LAST_CENTURY else "20") + year
        if int(year) >= 1900:
            return date(int(year), named[0] if named else int(month), int(day))
    return None
