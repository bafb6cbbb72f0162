"""Dates as people type them and spreadsheets save them. None is guessed."""

import re
from calendar import month_name
from contextlib import suppress
from datetime import date

from edge_iris.site.roster.questions import DateOrder, Question, RosterError

_TIME_OF_DAY = re.compile(r"(?:t|,? )\d\d?:\d\d(?::[\d.]+)? ?(?:[ap]m)? ?(?:z|utc|[+-][\d:]+)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?")
# Digits, or letters other than the Chinese, Japanese and Korean marks for year, month and day.
_PART = re.compile(r"\d+|[^\W\d_年月日년월일]+")
_LONGEST_DATE = 60
_FIRST_YEAR_OF_LAST_CENTURY = 69  # As POSIX reads two digits.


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


def settle_order(texts: dict[str, int]) -> tuple[DateOrder | None, str]:
    """The order that these dates (each with its row) show, and a note if any date depends on it."""
    witnesses: dict[DateOrder, str] = {}
    doubtful = None
    for text, row in texts.items():
        found = readings(text)
        if len(found) == 2:
            doubtful = doubtful or text
        elif order := next(iter(found), None):
            witnesses.setdefault(order, f'"{text}" in row {row}')
    if doubtful is None:
        return None, ""
    if len(witnesses) == 2:
        raise RosterError(
            f"The dates are written both day first ({witnesses[DateOrder.DAY_FIRST]}) and month "
            f'first ({witnesses[DateOrder.MONTH_FIRST]}), so "{doubtful}" in row {texts[doubtful]} '
            "could be either. Write them all one way."
        )
    if witnesses:
        [(order, witness)] = witnesses.items()
        return order, f"Dates are read {order.replace('-', ' ')}, as {witness} shows."
    raise Question(
        f'"{doubtful}" in row {texts[doubtful]} could be day first or month first. Which is it?',
        "dates",
        {str(order): spell(day) for order, day in readings(doubtful).items()},
    )


def parse_date(text: str, order: DateOrder | None) -> date:
    """`order` is None only where `settle_order` found that no date depends on it."""
    found = readings(text)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        # Spreadsheets count days from 1900 or from 1904, and a CSV file does not say which.
        raise RosterError(f'"{text}" is not a date but a number. Format its column as dates.')
    if not found:
        raise RosterError(f'"{text}" is not a date. Write it as year-month-day, like 2030-12-31.')
    if order is None or None in found:
        [day] = found.values()
        return day
    if order not in found:
        raise RosterError(f'"{text}" is not a date when read {order.replace("-", " ")}.')
    return found[order]
