"""A roster's dates, whose order of day and month the whole column settles."""

import re
from datetime import date

from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.text.dates import DateOrder, readings, spell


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
