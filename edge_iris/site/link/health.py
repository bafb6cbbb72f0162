"""The one view of a site's health, which `status`, the desk's overview and alerts all read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

from edge_iris.errors import Remedy, Step
from edge_iris.site.changes.saving import loss_times
from edge_iris.site.doors.broker import certificates_warning, is_linked
from edge_iris.site.doors.clocks import has_time_limits, untrusted_clock_warning
from edge_iris.site.doors.copies import needs_confirmation, reason_to_confirm
from edge_iris.site.doors.status import (
    NEEDS_KEY,
    TRUSTS_OLD_KEY,
    DoorState,
    DoorStatus,
    door_status,
    door_statuses,
)
from edge_iris.site.link.last_seen import Troubles, last_troubles
from edge_iris.site.link.words import expiry_warning
from edge_iris.site.people.left_in import LeftIn, leavers_left_in, left_in_warning
from edge_iris.site.site import Site

if TYPE_CHECKING:
    from edge_iris.site.link.session import SiteLink

# A removed door cannot confirm anything, so the reminder about it has to end by itself.
_REMOVED_DOOR_DAYS = 30


class ConcernKind(StrEnum):
    """In the order in which they are shown. Programs read these values, so they stay."""

    ALARM = "alarm"
    OUT_OF_DATE = "out of date"
    LOSS_UNCONFIRMED = "loss unconfirmed"
    LEAVERS_LEFT_IN = "leavers left in"
    IN_DOUBT = "in doubt"
    NEEDS_KEY = "needs key file"
    NO_BUNDLE = "no usable bundle"
    REFUSED = "bundle refused"
    BROKER = "broker"
    SILENT = "silent"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Concern:
    """Something that needs a person. While it lasts, its `key` stays the same.

    `door` is None for the site as a whole. `detail` names the alarm, the faulty part or the failed
    import. `since` is Unix time by this computer's clock, or None if the site cannot tell.
    """

    kind: ConcernKind
    door: str | None
    text: str
    since: float | None = None
    remedy: Remedy | None = None
    detail: str = ""

    @property
    def key(self) -> tuple[ConcernKind, str | None, str]:
        return self.kind, self.door, self.detail


def concerns(site: Site, link: "SiteLink | None" = None) -> list[Concern]:
    """All that needs a person, the most pressing first.

    Without `link` it cannot tell which doors are silent, and gives the alarms and faults that they
    last reported.
    """
    with site.reading():
        found = list(_of_site(site, link))
        losses, troubles = loss_times(site), last_troubles(site)
        for status in door_statuses(site):
            door = status.door
            found += _of_bundle(site, status, losses.get(door.id))
            if is_linked(site):
                found += _of_troubles(door.name, troubles.get(door.id, Troubles()))
                found += _of_line(link, door.name) if link else ()
    return sorted(found, key=lambda concern: list(ConcernKind).index(concern.kind))


def reminders(
    site: Site, link: "SiteLink | None" = None, only: str | None = None
) -> list[tuple[str, Remedy | None]]:
    """What an administrator should know or finish, though it is not urgent. `only` names a door."""
    found: list[tuple[str, Remedy | None]] = []
    for status in [door_status(site, only)] if only else door_statuses(site):
        door = status.door
        if door.trusts_former_key:
            found.append((f'"{door.name}" {TRUSTS_OLD_KEY}', _next_step(site, status)))
        if door.clock_trusted is False and site.derived(
            ("timed", door.id), partial(has_time_limits, site, door.name)
        ):
            found.append((untrusted_clock_warning([door.name]), None))
    for door in () if only else site.settings.removed_doors.values():
        # Its removal gave it a new key, so that is the day on which it was removed.
        if door.farewell and (date.today() - door.key_made_on).days <= _REMOVED_DOOR_DAYS:
            text = (
                f'"{door.name}" was removed before it had confirmed its empty bundle. Unless it '
                "has had that bundle or is switched off, it still admits people, even those "
                "revoked since."
            )
            found.append((text, Remedy(Step.EXPORT, door.name)))
    if text := certificates_warning(site):
        found.append((text, Remedy(Step.REWRITE_BROKER)))
    if link and (text := expiry_warning(link)):
        found.append((text, None))
    return found


def _next_step(site: Site, status: DoorStatus) -> Remedy | None:
    if needs_confirmation(site):
        return None  # Nothing can be sent until then.
    return Remedy(Step.SYNC) if is_linked(site) else status.next_step


def _of_site(site: Site, link: "SiteLink | None") -> Iterator[Concern]:
    if reason := reason_to_confirm(site):
        yield Concern(ConcernKind.OUT_OF_DATE, None, reason, remedy=Remedy(Step.CONFIRM))
    if link and link.problem:
        yield Concern(ConcernKind.BROKER, None, link.problem)
    yield from _of_failed_imports(site)


def _of_failed_imports(site: Site) -> Iterator[Concern]:
    """Each import that leaves someone new in is a concern of its own, so it gets its own alert."""
    by_import: dict[str, list[LeftIn]] = {}
    for each in leavers_left_in(site):
        failed = f"failed import of {datetime.fromtimestamp(each.since):%Y-%m-%d %H:%M:%S}"
        by_import.setdefault(failed, []).append(each)
    for failed, left_in in by_import.items():
        text, remedy = left_in_warning(site, left_in), Remedy(Step.DISMISS_LEAVERS)
        yield Concern(ConcernKind.LEAVERS_LEFT_IN, None, text, left_in[0].since, remedy, failed)


def _of_bundle(site: Site, status: DoorStatus, loss_since: float | None) -> Iterator[Concern]:
    door, name, step = status.door, status.door.name, _next_step(site, status)
    if status.loss_pending:
        yield Concern(ConcernKind.LOSS_UNCONFIRMED, name, _loss_words(status), loss_since, step)
    if status.doubt:
        yield Concern(
            ConcernKind.IN_DOUBT, name, f'"{name}" {status.doubt}', door.unheard_since, step
        )
    if door.awaits_key:
        text = f'"{name}" {NEEDS_KEY}'
        yield Concern(ConcernKind.NEEDS_KEY, name, text, remedy=Remedy(Step.WRITE_KEY, name))
    if door.receipts and door.confirmed_serial is None and door.serial:
        text = f'"{name}" has no usable bundle, so it admits nobody. {door.unusable}'.rstrip()
        yield Concern(ConcernKind.NO_BUNDLE, name, text, door.confirmed_at, step)
    elif door.problem and status.state != DoorState.UP_TO_DATE:
        yield Concern(
            ConcernKind.REFUSED, name, f'"{name}" reports: {door.problem}', door.confirmed_at
        )


def _loss_words(status: DoorStatus) -> str:
    name, told = status.door.name, []
    if status.closure_pending:
        closure = "the lockdown" if status.lockdown > status.in_lockdown else "a new holiday"
        told.append(f'"{name}" has not confirmed {closure}.')
    if status.may_still_admit:
        told.append(f'"{name}" may still admit: {status.leftover_words}.')
    return " ".join(told)


def _of_troubles(door: str, troubles: Troubles) -> Iterator[Concern]:
    for alarm, since in troubles.alarms.items():
        yield Concern(ConcernKind.ALARM, door, f'Alarm at "{door}": {alarm}.', since, detail=alarm)
    for part, (fault, since) in troubles.faults.items():
        yield Concern(
            ConcernKind.FAULT, door, f'Fault at "{door}" ({part}): {fault}', since, detail=part
        )


def _of_line(link: "SiteLink", door: str) -> Iterator[Concern]:
    presence = link.presence(door)
    # A door that has never been on the link may be one that goes by stick.
    if presence.silent and presence.last_seen:
        text = f'"{door}" does not answer on the link.'
        yield Concern(ConcernKind.SILENT, door, text, presence.last_seen)
    if presence.online and presence.trouble:
        text = f'Fault at "{door}" (link): {presence.trouble}'
        yield Concern(ConcernKind.FAULT, door, text, detail="link")
