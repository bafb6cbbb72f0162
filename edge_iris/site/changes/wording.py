"""Gains and losses in sentences, the same for the commands, the desk and a roster's preview."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from edge_iris.site.access.gains_and_losses import AccessChange, Outline, Privilege
from edge_iris.site.access.schedules import describe
from edge_iris.site.changes.saving import Effect
from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN, counted, listed

_SENTENCES_SHOWN = 12
_PERIODS_SHOWN = 4


def sentences(site: Site, changes: Sequence[AccessChange], verb: str) -> list[str]:
    """Like 'Ann, Bob gain "front" Sat 09:00-12:00.' `verb` is "gain" or "lose"."""
    people: dict[tuple[str, Privilege, Outline], list[int]] = defaultdict(list)
    for key, run in groupby(changes, attrgetter("door", "what", "outline")):
        people[key] += [change.person_id for change in run]
    doors: dict[tuple[tuple[int, ...], Privilege, Outline], list[str]] = defaultdict(list)
    for (door, what, outline), numbers in people.items():
        doors[tuple(numbers), what, outline].append(f'"{door}"')
    names = {change.person_id: change.name for change in changes}
    groups, told = list(doors.items()), []
    for (who, what, outline), where in groups[:_SENTENCES_SHOWN]:
        shown = [_label(site, n, names[n], verb) for n in who[:NAMES_SHOWN]]
        subject = f"{listed(shown, len(who))} {verb}{'s' * (len(who) == 1)}"
        told.append(f"{subject} {_object(what, ', '.join(where), outline)}.")
    if rest := {number for (who, _, _), _ in groups[_SENTENCES_SHOWN:] for number in who}:
        verb += "s" * (len(rest) == 1)
        told.append(f"Beyond these, {counted(len(rest), 'person')} {verb} other doors or times.")
    return told


def no_gain_or_loss(effect: Effect) -> str:
    """What to say of a change by which nobody gains or loses."""
    if effect.changed:
        return "This has no effect on who may pass: nobody gains or loses a door."
    return "This had no effect: nothing changed."


def still_admitting(effect: Effect) -> str:
    doors = ", ".join(effect.may_still_admit)
    return f"Until a new bundle is installed, these doors may still admit them: {doors}."


def _object(what: Privilege, doors: str, outline: Outline) -> str:
    match what:
        case Privilege.EYE:
            return f"{doors} with one of their eyes"
        case Privilege.WAIVER:
            return f"the waiver of the pupil's reflex at {doors}"
        case Privilege.CARD:
            return f"a card number at {doors}"
        case Privilege.TIMES:
            periods = list(map(describe, outline.times))
            if len(periods) > _PERIODS_SHOWN:
                periods[1:-1] = [f"in {len(periods) - 2:,} more periods"]
            periods += ["on holidays"] * outline.on_holidays_too
            return f"{doors} {' and '.join(periods)}"


def _label(site: Site, number: int, name: str, verb: str) -> str:
    person = site.find_person(number)
    if person and person.name == name:
        return site.label(person)
    # A roster's preview has gains of people who are not on the site yet.
    return name if person or verb == "gain" else "An erased person"
