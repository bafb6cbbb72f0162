"""Lengths of time and dates, as an administrator types and reads them."""

import re
from datetime import date, datetime, timedelta

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable

_UNITS = {
    name: seconds
    for seconds, names in [
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86_400, "d day days"),
    ]
    for name in names.split()
}
_PART = re.compile(r"\s*(\d{1,9}(?:\.\d{1,9})?)\s*([a-z]+)\s*")


def parse_duration(text: str) -> float:
    """Seconds in "90s", "10 min" or "1h30m". A bare number means seconds, which is safest."""
    spelled = text.strip().lower()
    spelled += "s" if spelled.replace(".", "", 1).isdecimal() else ""
    parts = _PART.findall(spelled)
    if not parts or _PART.sub("", spelled) or any(unit not in _UNITS for _, unit in parts):
        raise EdgeIrisError(
            f'"{printable(text)}" is not a length of time. Write one like 30s, 10m or 1h30m.'
        )
    return sum(float(number) * _UNITS[unit] for number, unit in parts)


def parse_moment(text: str, now: float, *, end_of_day: bool = False) -> float:
    """Unix time of a local date, a date and time, "today", "yesterday", or a length of time ago."""
    spelled = text.strip().upper().replace("/", "-")
    if spelled in ("TODAY", "YESTERDAY"):
        spelled = str(date.fromtimestamp(now) - timedelta(days=spelled == "YESTERDAY"))
    try:
        if not re.match(r"\d{4}-|\d+$", spelled):
            return now - parse_duration(spelled.removesuffix(" AGO"))
        moment = datetime.fromisoformat(spelled)
        whole_day = len(spelled) <= len("2026-01-31")
        return (moment + timedelta(days=end_of_day and whole_day)).timestamp()
    except (EdgeIrisError, OSError, OverflowError, ValueError):
        raise EdgeIrisError(
            f'"{printable(text)}" is not a time. Write the year first, like 2026-01-31 or '
            '"2026-01-31 08:00", or how long ago, like 2h.'
        ) from None


def local_time(unix_time: float, *, zone: bool = False) -> str:
    try:
        moment = datetime.fromtimestamp(unix_time).astimezone()
    except (OSError, OverflowError, ValueError):
        return f"{unix_time:.0f} s after 1970"
    return (moment if zone else moment.replace(tzinfo=None)).isoformat(" ", "seconds")


def spell_duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{round(seconds, 1):g} s" if seconds < 2 else f"{seconds:.0f} s"
