"""Sorting one person's pictures into at most two eyes, by what they show and what they are called.

Pictures that match each other, directly or through others, are one eye. A side goes to the eye
that most of its pictures show, so one stray picture costs only itself. A tie is refused, since
to guess might enrol a stranger.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from edge_iris.bundle.messages import Side

T = TypeVar("T")

# Whether two pictures show one eye, given whether they are labelled as opposite sides.
Same = Callable[[T, T, bool], bool]

SIDES: tuple[Side, Side] = ("left", "right")


@dataclass(eq=False, slots=True)
class SortedEye:
    """`known` is its place among the eyes enrolled before; `pictures` are places among the new."""

    known: int | None
    side: Side | None
    pictures: list[int] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Labelled(Generic[T]):
    side: Side | None
    value: T


def sort_pictures(
    known: Sequence[Labelled[Sequence[T]]],
    pictures: Sequence[Labelled[T]],
    same: Same[T],
    *,
    vouched: bool = False,
) -> tuple[list[SortedEye], dict[int, str]]:
    """The eyes that gain pictures, and why each other picture is refused.

    `vouched` says that the pictures came along with one that is enrolled already.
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
    clash = any(pictures[n].side in {eye.side for eye in known} - {None} for n in free)
    if clash and not vouched and not any(eye.pictures for eye in kept):
        # Most likely a namesake, who must not fill the place of a missing eye.
        return [], dict.fromkeys(free, "does not match the eyes enrolled under this name")

    votes = {eye: Counter(pictures[n].side for n in eye.pictures) for eye in (*kept, *found)}
    reasons = _assign_sides(kept, votes)
    sided = [eye for eye in found if eye.side]
    if len(kept) + len(sided) <= len(SIDES):
        kept += sided
    unsided = [eye for eye in found if votes[eye].keys() == {None}]
    if len(kept) + len(found) > 1:
        unsided = [eye for eye in unsided if len(eye.pictures) > 1]
    if len(kept) + len(unsided) <= len(SIDES):
        kept += unsided

    refused = {}
    for eye in votes:
        for n in eye.pictures:
            side = pictures[n].side
            if eye not in kept or side not in (None, eye.side):
                refused[n] = _why(side, eye if eye in kept else None, len(eye.pictures), reasons)
    for eye in kept:
        eye.pictures = sorted(n for n in eye.pictures if n not in refused)
    return [eye for eye in kept if eye.pictures], refused


def largest_group(values: Sequence[T], same: Same[T]) -> list[int]:
    """The places of the most values that show one eye; of equals, the first."""
    groups = _groups([Labelled(None, value) for value in values], range(len(values)), same)
    largest: list[int] = max(groups, key=len, default=[])
    return sorted(largest)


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


def _why(side: Side | None, shows: SortedEye | None, agreeing: int, tied: set[Side]) -> str:
    if side and shows and shows.side:
        return f"does not match its side: it shows the same eye as the {shows.side} images"
    if side in tied:
        return f"does not match the other images of the {side} eye, and none has a majority"
    if side:
        return f"does not match the other images of the {side} eye"
    if agreeing > 1:
        return "does not match the other images, which with it show more than two eyes"
    return "does not match the other images, and nothing says that it is the other eye"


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
