"""Sorting one person's pictures into at most two eyes, by what they show and what they are called.

Pictures that match each other, directly or through others, are one eye. A side goes to the eye
that most of its pictures show, so one stray picture costs only itself. A tie is refused, since
to guess might enrol a stranger.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from edge_iris.enrollment import objections
from edge_iris.enrollment.objections import Objection
from edge_iris.protocol.messages import Side

T = TypeVar("T")

# Whether two pictures show one eye, given whether they are labelled as opposite sides.
Same = Callable[[T, T, bool], bool]

SIDES: tuple[Side, Side] = ("left", "right")


@dataclass(eq=False, slots=True)
class SortedEye:
    """`known` and `ousts` are places among the enrolled eyes; `pictures` among the new pictures."""

    known: int | None
    side: Side | None
    pictures: list[int] = field(default_factory=list)
    ousts: list[int] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Labelled(Generic[T]):
    side: Side | None
    value: T


def sort_pictures(
    known: Sequence[Labelled[Sequence[T]]],
    pictures: Sequence[Labelled[T]],
    same: Same[T],
    vouched: Collection[int] = (),
    *,
    other_eye: bool = False,
) -> tuple[list[SortedEye], dict[int, Objection]]:
    """The eyes that gain pictures, and why each other picture is refused.

    `vouched` are the known eyes of which a stored picture came along with these.
    """
    free = list(range(len(pictures)))
    kept = [
        SortedEye(
            n,
            eye.side,
            _take_matching([Labelled(eye.side, v) for v in eye.value], free, pictures, same),
        )
        for n, eye in enumerate(known)
    ]
    found = [
        SortedEye(None, None, [free[n] for n in group]) for group in _groups(pictures, free, same)
    ]
    shown = [eye for eye in kept if eye.pictures or eye.known in vouched]
    clash = any(pictures[n].side in {eye.side for eye in known} - {None} for n in free)
    if not shown and (clash or len(known) == len(SIDES)):
        # Most likely a namesake, who must not fill the place of a missing eye.
        return [], dict.fromkeys(free, objections.NAMESAKE)
    if not known and sum(len(eye.pictures) > 1 for eye in found) >= 2 * len(SIDES):
        # Majorities could give the left eye to one of them and the right to another.
        return [], dict.fromkeys(free, objections.SEVERAL_PEOPLE)

    votes = {eye: Counter(pictures[n].side for n in eye.pictures) for eye in (*kept, *found)}
    tied = _assign_sides(kept, votes)
    sided = [eye for eye in found if eye.side]
    if len(kept) + len(sided) <= len(SIDES):
        kept += sided
    unsided = [eye for eye in found if votes[eye].keys() == {None}]
    if len(found) > 1:
        unsided = [eye for eye in unsided if len(eye.pictures) > 1]
    if len(kept) + len(unsided) <= len(SIDES):
        kept += unsided

    unshown = {eye.side for eye in kept if eye.known is not None and eye not in shown}
    refused = {}
    for eye in votes:
        for n in eye.pictures:
            side = pictures[n].side
            if eye not in kept:
                refused[n] = _why(side, len(eye.pictures), tied, unshown)
            elif eye.side and side not in (None, eye.side):
                refused[n] = objections.wrong_side(eye.side)
            elif side and not eye.side:
                refused[n] = _why(side, len(eye.pictures), tied, unshown)
            elif known and eye.known is None and not other_eye:
                refused[n] = objections.OTHER_EYE
    for eye in kept:
        eye.pictures = sorted(n for n in eye.pictures if n not in refused)
    return [eye for eye in kept if eye.pictures], refused


def to_replace(
    known: Sequence[Labelled[Sequence[T]]],
    pictures: Sequence[Labelled[T]],
    same: Same[T],
    *,
    other_eye: bool = False,
) -> tuple[list[SortedEye], dict[int, Objection]]:
    """Sort the pictures as a newcomer's, and find the known eyes whose places they take."""
    eyes, refused = sort_pictures([], pictures, same)
    if len(eyes) == len(SIDES):
        for n, old in enumerate(known):
            eyes[old.side == eyes[1].side if old.side else n].ousts.append(n)
    elif eyes and known:
        [eye] = eyes
        alike = [
            n
            for n, old in enumerate(known)
            if any(same(v, pictures[p].value, False) for v in old.value for p in eye.pictures)
        ]
        sided = [n for n, old in enumerate(known) if eye.side and old.side == eye.side]
        unsided = [n for n, old in enumerate(known) if None in (old.side, eye.side)]
        eye.ousts = sided or alike or unsided
        objection = None
        if others := [n for n in alike if n not in eye.ousts]:
            objection = objections.wrong_side(known[others[0]].side or _opposite(eye.side))
        elif len(eye.ousts) > 1:
            objection = objections.WHICH_TO_REPLACE
        elif not eye.ousts and not other_eye:
            objection = objections.OTHER_EYE
        if objection:
            return [], refused | dict.fromkeys(eye.pictures, objection)
        eye.side = eye.side or (known[eye.ousts[0]].side if eye.ousts else None)
    return eyes, refused


def groups_of(values: Sequence[T], same: Same[T]) -> list[list[int]]:
    """The places of the values that show one eye, for each eye."""
    return _groups([Labelled(None, value) for value in values], range(len(values)), same)


def largest_group(values: Sequence[T], same: Same[T]) -> list[int]:
    """The places of the most values that show one eye; of equals, the first."""
    largest: list[int] = max(groups_of(values, same), key=len, default=[])
    return sorted(largest)


def _opposite(side: Side | None) -> Side:
    return "right" if side == "left" else "left"


def _assign_sides(kept: list[SortedEye], votes: dict[SortedEye, Counter[Side | None]]) -> set[Side]:
    """Give each free side to the eye that most of its pictures show. Returns the sides tied."""
    tied = set()
    for side in sorted(SIDES, key=lambda side: -max((v[side] for v in votes.values()), default=0)):
        most = max((count[side] for count in votes.values()), default=0)
        if most and all(eye.side != side for eye in kept):
            leaders = [eye for eye, count in votes.items() if count[side] == most]
            if len(leaders) > 1:
                tied.add(side)
            elif leaders[0].side is None:
                leaders[0].side = side
    return tied


def _why(side: Side | None, agreeing: int, tied: set[Side], unshown: set[Side | None]) -> Objection:
    """`unshown` are the sides of the known eyes that none of the pictures shows."""
    if side is None:
        return objections.THIRD_EYE if agreeing > 1 else objections.LONE
    if side in tied:
        return objections.tied(side)
    return objections.unlike_stored(side) if side in unshown else objections.outvoted(side)


def _groups(values: Sequence[Labelled[T]], among: Sequence[int], same: Same[T]) -> list[list[int]]:
    """Groups of places in `among`."""
    chosen = [values[n] for n in among]
    free, groups = list(range(len(chosen))), []
    while free:
        first = free.pop(0)
        groups.append([first, *_take_matching([chosen[first]], free, chosen, same)])
    return groups


def _take_matching(
    seeds: Sequence[Labelled[T]], free: list[int], values: Sequence[Labelled[T]], same: Same[T]
) -> list[int]:
    """Move out of `free` all that match a seed, or match something that does."""
    taken, reach = [], list(seeds)
    while reach and free:
        seed = reach.pop()
        for n in list(free):
            other = values[n]
            if same(seed.value, other.value, {seed.side, other.side} == set(SIDES)):
                free.remove(n)
                taken.append(n)
                reach.append(other)
    return taken
