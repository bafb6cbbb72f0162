"""Weekly hours as people type them, and back: for the site's rules and a door's open hours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.rules import MINUTES_PER_DAY, WeeklySpan

MAX_HOURS_LENGTH = 1000
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_SETS = {"daily": range(7), "everyday": range(7), "weekdays": range(5), "weekends": range(5, 7)}
_NO_LIMIT = ("", "always", "any", "any time", "anytime", "24/7")

_TIME = r"(\d{1,2})(?:[:.h]?(\d\d))?(?::00)? ?(am|pm)?"
_PART = re.compile(
    rf"(?P<times>{_TIME} ?- ?{_TIME})|(?P<first>[a-z]+)\.?(?: ?- ?(?P<last>[a-z]+)\.?)?"
    r"|[ ,:/&+]"
)
_EXAMPLE = 'Write them like "Mon-Fri 08:00-18:00; Sat 09:00-12:00".'


def parse_hours(text: str) -> tuple[WeeklySpan, ...]:
    """Read "Mon-Fri 8:00-12:00, 13:00-17:00; Sat 10pm-6am". Days come before their times.

    Times alone mean every day, days alone mean all day, and "always" or nothing sets no limit.
    """
    if len(text) > MAX_HOURS_LENGTH:
        raise EdgeIrisError(f"Weekly hours may be at most {MAX_HOURS_LENGTH} characters long.")
    plain = " ".join(text.strip().lower().replace("\n", ";").split())
    if plain in _NO_LIMIT:
        return ()
    plain = re.sub(r"[\u2010-\u2015\u2212]|\b(?:to|until|through|thru)\b", "-", plain)
    plain = re.sub(r"\b(?:and|from)\b", " ", plain).replace("every day", "daily")
    try:
        windows = sorted(set(_windows(plain.replace("all day", "00:00-24:00"))))
        if not windows:
            raise ValueError("they name no day or time")
    except ValueError as error:
        raise EdgeIrisError(f'Cannot read the hours "{text}": {error}. {_EXAMPLE}') from None
    return tuple(windows)


def format_hours(hours: Sequence[WeeklySpan]) -> str:
    """The text that `parse_hours` reads back. Empty for no limit."""
    times_of_day: dict[int, list[str]] = defaultdict(list)
    for window in sorted(hours):
        times_of_day[window.day].append(f"{_clock(window.start)}-{_clock(window.end)}")
    days_of_times: dict[str, list[int]] = defaultdict(list)
    for day, times in times_of_day.items():
        days_of_times[", ".join(times)].append(day)
    return "; ".join(f"{_day_ranges(days)} {times}" for times, days in days_of_times.items())


def _windows(text: str) -> Iterable[WeeklySpan]:
    named_days = False
    for clause in text.split(";"):
        days: list[int] = []
        timed = False
        position = 0
        while position < len(clause):
            part = _PART.match(clause, position)
            if part is None:
                raise ValueError(f'"{clause[position:].strip()}" is neither days nor a time range')
            position = part.end()
            if part["first"]:
                if timed and not days:
                    # Read as it stands, "9:00-17:00 Mon" would open every day and all of Monday.
                    raise ValueError("the days must come before their times")
                days = [*([] if timed else days), *_days(part["first"], part["last"])]
                timed, named_days = False, True
            elif part["times"]:
                if not days and named_days:
                    raise ValueError(f'it is not clear which days "{clause.strip()}" is for')
                start, end = _time_range(part)
                yield from (WeeklySpan(day, start, end) for day in days or range(7))
                timed = True
        if days and not timed:
            if re.search(r"\d", text):
                raise ValueError(f"{_day_ranges(days)} has no times (a whole day is 00:00-24:00)")
            yield from (WeeklySpan(day, 0, MINUTES_PER_DAY) for day in days)


def _days(first: str, last: str | None) -> Sequence[int]:
    if last is None:
        return _DAY_SETS.get(first) or _DAY_SETS.get(first + "s") or [_day(first)]
    start = _day(first)
    return [(start + step) % 7 for step in range((_day(last) - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and f"{name.lower()}s".startswith(word):
            return number
    raise ValueError(f'"{word}" is not a day')


def _time_range(part: re.Match[str]) -> tuple[int, int]:
    first, last = part.group(2, 3, 4), part.group(5, 6, 7)
    start, end = _minutes(*first), _minutes(*last)
    if start in (MINUTES_PER_DAY, end):
        raise ValueError(f'"{part[0].strip()}" is empty (a whole day is 00:00-24:00)')
    # "9-5" is a working day to whoever wrote it, and twenty hours on a 24-hour clock.
    loose = [not half and hour[0] != "0" and int(hour) <= 12 for hour, _, half in (first, last)]
    one_half_given = bool(first[2] or last[2]) and any(loose)
    backwards = end < start < 13 * 60 and loose[1] and (len(last[0]) == 1 or not last[1])
    small_hours = all(loose) and start < 6 * 60
    if one_half_given or backwards or small_hours:
        raise ValueError(f'"{part[0].strip()}" could be morning or evening; use 24-hour times')
    return start, end or MINUTES_PER_DAY


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > MINUTES_PER_DAY or (half and not 1 <= hours <= 12):
        raise ValueError(f"{hour}:{minutes:02}{half or ''} is not a time of day")
    if half:
        hours = hours % 12 + (12 if half == "pm" else 0)
    return hours * 60 + minutes


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _day_ranges(days: Sequence[int]) -> str:
    starts = [day for day in sorted(set(days)) if day - 1 not in days]
    ends = [day for day in sorted(set(days)) if day + 1 not in days]
    return ", ".join(
        DAYS[start][:3] if start == end else f"{DAYS[start][:3]}-{DAYS[end][:3]}"
        for start, end in zip(starts, ends, strict=True)
    )
