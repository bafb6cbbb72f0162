"""What a change did to who may pass. Every change, from any front end, goes through `changing`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from edge_iris.site.access.gains_and_losses import AccessChange, compare_door, compare_doors
from edge_iris.site.access.rules import access_of
from edge_iris.site.access.who_may_pass import AccessList, who_may_pass
from edge_iris.site.doors import inbox
from edge_iris.site.doors.clocks import earliest_door_time, has_time_limits, untrusted_clock_warning
from edge_iris.site.doors.status import door_statuses, doors_needing_export, doors_that_may_admit
from edge_iris.site.history import latest_change
from edge_iris.site.site import Site
from edge_iris.site.store import values

_LOSS_TIMES = "loss times"


@dataclass(slots=True)
class Effect:
    """Filled in when the change ends.

    `may_still_admit` names the doors that have yet to hear of the losses, and `to_export` those
    that need a new bundle. A change that keeps people out adds their ids to `kept_out`: both lists
    are then about those people, even if they had lost their access already. Whoever made the
    change waits to hear from the `awaited` doors, where it takes access away, and for the broker to
    drop a bundle if it `cuts_a_key_off`.
    """

    kept_out: set[int] = field(default_factory=set)
    changed: bool = False
    gains: list[AccessChange] = field(default_factory=list)
    losses: list[AccessChange] = field(default_factory=list)
    may_still_admit: list[str] = field(default_factory=list)
    to_export: list[str] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)
    cuts_a_key_off: bool = False

    @property
    def cannot_wait(self) -> bool:
        return bool(self.awaited) or self.cuts_a_key_off

    @property
    def losers(self) -> set[int]:
        return self.kept_out | {loss.person_id for loss in self.losses}


@contextmanager
def changing(site: Site, *, atomic: bool = True) -> Iterator[Effect]:
    """Make a change in the block, as one transaction.

    Work that saves as it goes, such as enrolment, passes `atomic=False`. Its effect then includes
    whatever other programs change meanwhile.
    """
    effect = Effect()
    with site.transaction() if atomic else nullcontext():
        with site.reading():
            before, last = who_may_pass(site), latest_change(site)
            keys = {door.secret for door in site.doors()}
        yield effect
        with site.reading():
            after = who_may_pass(site)
            effect.changed = latest_change(site) != last or after != before
            effect.cuts_a_key_off = bool(keys - {door.secret for door in site.doors()})
            _fill_in(effect, site, before, after)
        _note_loss_times(site)
    inbox.tidy(site)


def loss_times(site: Site) -> dict[int, float]:
    """When each door's oldest unconfirmed loss was saved, in Unix time, by the door's id."""
    stored, times = site.value(_LOSS_TIMES, dict[int, tuple[float, int]]) or {}, {}
    for status in door_statuses(site):
        if status.loss_pending:
            door = status.door
            since, serial_then = stored.get(door.id, (door.exported_at or 0.0, door.serial))
            # Once the door has confirmed a later bundle, what is left is a later loss.
            settled = (door.confirmed_serial or 0) > serial_then
            times[door.id] = (door.confirmed_at or since) if settled else since
    return times


def _note_loss_times(site: Site) -> None:
    stored, times = site.value(_LOSS_TIMES, dict[int, tuple[float, int]]) or {}, {}
    for status in door_statuses(site):
        if status.loss_pending:
            door, known = status.door, stored.get(status.door.id)
            lasts = known and (door.confirmed_serial or 0) <= known[1]
            times[door.id] = known if lasts else (time.time(), door.serial)
    if times != stored:
        with site.transaction():
            values.put(site.database, _LOSS_TIMES, site.encrypt(times, _LOSS_TIMES))


def update_after_sending(effect: Effect, site: Site) -> None:
    """Leave in the effect's lists only the doors that still belong there."""
    with site.reading():
        admitting, behind = doors_that_may_admit(site, *effect.losers), doors_needing_export(site)
    effect.may_still_admit = [door for door in effect.may_still_admit if door in admitting]
    effect.to_export = [door for door in effect.to_export if door in behind]


def refused_gains_warning(effect: Effect, site: Site) -> str:
    """Empty unless a door will refuse a gain, because it has said that its clock is not trusted."""
    doors = [
        door.name
        for door in site.doors()
        if door.clock_trusted is False
        and has_time_limits(
            site, door.name, (g.person_id for g in effect.gains if g.door == door.name)
        )
    ]
    return untrusted_clock_warning(doors) if doors else ""


def effect_of_restore(restored: Site, in_use: Site | None = None) -> Effect:
    """Compare with the site in use, if the backup is of that site. Otherwise all is a gain."""
    keys = (in_use.settings.keys, *in_use.settings.former_keys) if in_use else ()
    before = who_may_pass(in_use) if in_use and restored.settings.keys in keys else {}
    found = compare_doors(before, who_may_pass(restored))
    return Effect(changed=True, gains=found.gains, losses=found.losses)


def _fill_in(
    effect: Effect, site: Site, before: dict[int, AccessList], after: dict[int, AccessList]
) -> None:
    # A removed door loses nobody by being forgotten. Its removal says whether it was emptied.
    before = {number: access_list for number, access_list in before.items() if number in after}
    found = compare_doors(before, after)
    effect.gains, effect.losses = found.gains, found.losses
    if not found.losses:
        # Times that are over by this computer's clock may not be over by the door's.
        for door in site.doors():
            if door.serial and door.id in before:
                since = earliest_door_time(door)
                effect.losses += compare_door(before[door.id], after[door.id], since).losses
    if losers := effect.losers:
        effect.may_still_admit = doors_that_may_admit(site, *losers)
    # A lockdown or a holiday also ends open hours, at a door that admits nobody by their eyes.
    closed = [
        new.door
        for number, new in after.items()
        if (old := before.get(number))
        and (new.lockdown > old.lockdown or set(new.holidays) - set(old.holidays))
    ]
    effect.awaited = list(dict.fromkeys([*effect.may_still_admit, *closed]))
    effect.to_export = doors_needing_export(site)
    if effect.kept_out:
        theirs = {door.door for number, door in after.items() if door != before.get(number)}
        for number in filter(site.find_person, effect.kept_out):
            theirs.update(access.door for access in access_of(site, number))
        theirs.update(effect.may_still_admit)
        effect.to_export = [door for door in effect.to_export if door in theirs]
