"""What the site can say of a door's clock, which need not agree with this computer's."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from edge_iris.protocol.messages import EARLIEST_TIME, PAST_SLACK_SECONDS
from edge_iris.site.access.who_may_pass import access_list_of
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.text.lists import listed


def earliest_door_time(door: DoorRecord) -> float:
    """A time that has passed at the door, even if this computer's clock runs ahead."""
    written = min((receipt.written_at or 0 for receipt in door.receipts), default=0)
    return min(time.time(), max(written, EARLIEST_TIME))


def with_clock_report(door: DoorRecord, trusted: bool | None) -> DoorRecord:
    """A bundle that is dated in the future makes a door doubt a right clock, so it is replaced."""
    if trusted is False and (door.exported_at or 0) > time.time() + PAST_SLACK_SECONDS:
        door = replace(door, exported_content=b"")
    return replace(door, clock_trusted=trusted)


def has_time_limits(site: Site, door: str, people: Iterable[int] | None = None) -> bool:
    """Whether any of these people, or anyone, passes the door only by its clock."""
    access_list = access_list_of(site, door)
    admitted = access_list.people.keys() if people is None else access_list.people.keys() & people
    return any(access_list.person(number).rules.time_limited for number in admitted)


def untrusted_clock_warning(doors: Sequence[str]) -> str:
    names = listed([f'"{door}"' for door in doors])
    return (
        f"The clock of {names} is not trusted, so the door will refuse everyone whose access has "
        "dates or hours. At the door, set the time and run: edge-iris-door clock --confirm"
    )
