"""The modes that are set at a door, as far as its collected config and log tell."""

import tomllib
from dataclasses import dataclass
from typing import Any

from edge_iris.site.logs.reading import audit_log
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site

_LOCKDOWN_EVENTS = ("lockdown", "lockdown lifted")
_ENTRIES_SEARCHED = 50


@dataclass(frozen=True, slots=True)
class DoorModes:
    reader: bool
    open_hours: str
    fire_input: bool
    bolt: bool
    second_factor: bool

    @property
    def words(self) -> list[str]:
        modes = {
            "a panel's reader": self.reader,
            f"open {self.open_hours}": self.open_hours,
            "fire input": self.fire_input,
            "bolt": self.bolt,
            "second factor": self.second_factor,
        }
        return [words for words, on in modes.items() if on]


def modes_of(door: DoorRecord) -> DoorModes | None:
    """None until the door has sent a config that can be read."""
    try:
        tables: dict[str, Any] = tomllib.loads(door.config or "")
        return DoorModes(
            reader=tables["lock"]["driver"].lower() == "panel",
            open_hours=str(tables.get("open_hours", {}).get("weekly", "")),
            fire_input="fire_pin" in tables.get("inputs", {}),
            bolt=tables["lock"].get("bolt") is True,
            second_factor=tables.get("second_factor", {}).get("enabled") is True,
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def locked_down_at_door(site: Site, door: DoorRecord) -> bool:
    entries, _ = audit_log(site, door=door.name, events=_LOCKDOWN_EVENTS, limit=_ENTRIES_SEARCHED)
    own = (entry for entry in entries if entry.reason.startswith("at the door"))
    return next((entry.event == "lockdown" for entry in own), False)
