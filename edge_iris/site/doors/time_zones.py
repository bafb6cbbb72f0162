"""The time zones that a door can be in."""

import warnings
from functools import cache
from zoneinfo import available_timezones

import tzlocal

from edge_iris.errors import EdgeIrisError


def find_time_zone(text: str) -> str:
    """The IANA name of a zone, given in any letter case or by its city alone."""
    wanted = "_".join(text.lower().split())
    found = [zone for zone in time_zones() if zone.lower() == wanted]
    # Etc/GMT+1 lies west of Greenwich, so a bare "GMT+1" must not find it.
    found = found or [
        zone
        for zone in time_zones()
        if zone.lower().endswith(f"/{wanted}") and not zone.startswith("Etc/")
    ]
    if len(found) != 1:
        examples = " or ".join(found or ["Europe/Berlin", "America/New_York"])
        raise EdgeIrisError(f'"{text}" does not name one time zone. Use a name like {examples}.')
    return found[0]


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def local_time_zone() -> str:
    """This computer's zone, or UTC if it names none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return find_time_zone(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError, OSError, EdgeIrisError):
        return "UTC"
