"""Gains and losses in sentences, the same for the commands, the desk and a roster's preview."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from edge_iris.site.access.gains_and_losses import Gained, Outline, Shift
from edge_iris.site.access.schedules import describe
from edge_iris.site.changes.saving import Effect
from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN, counted, listed

_SENTENCES_SHOWN = 12
_PERIODS_SHOWN = 4


def sentences(site: Site, shifts: Sequence[Shift], verb: str) -> list[str]:
    """Like 'Ann, Bob gain "front" Sat 09:00-12:00.' `verb` is "gain" or "lose"."""
    people: dict[tuple[str, Gained, Outline], list[int]] = defaultdict(list)
    for key, run in groupby(shifts, attrgetter("door", "what", "outline")):
        people[key] += [shift.person_id for shift in run]
    doors: dict[tuple[tuple[int, ...], Gained, Outline], list[str]] = defaultdict(list)
    for (door, what, outline), numbers in people.items():
        doors[tuple(numbers), what, outline].append(f'"{door}"')
    names = {shift.person_id: shift.name for shift in shifts}
    groups, told = list(doors.items()), []
    for (who, what, outline), where in groups[:_SENTENCES_SHOWN]:
        shown = [_label(site, n, names[n], verb) for n in who[:NAMES_SHOWN]]
        subject = f"{listed(shown, len(who))} {verb}{'s' * (len(who) == 1)}"
        told.append(f"{subject} {_object(what, ', '.join(where), outline)}.")
    if rest := {number for (who, _, _), _ in groups[_SENTENCES_SHOWN:] for number in who}:
        verb += "s" * (len(rest) == 1)
        told.append(f"Beyond these, {counted(len(rest), 'person')} {verb} other doors or times.")
    return told


def no_shift(effect: Effect) -> str:
    """What to say of a change by which nobody gains or loses."""
    if effect.changed:
        return "This has no effect on who may pass: nobody gains or loses a door."
    return "This had no effect: nothing changed."


def still_admitting(effect: Effect) -> str:
    doors = ", ".join(effect.may_still_admit)
    return f"Until a new bundle is installed, these doors may still admit them: {doors}."


def _object(what: Gained, doors: str, outline: Outline) -> str:
    match what:
        case Gained.EYE:
            return f"{doors} with one of their eyes"
        case Gained.WAIVER:
            return f"the waiver of the pupil's reflex at {doors}"
        case Gained.CARD:
            return f"a card number at {doors}"
        case Gained.TIMES:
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
