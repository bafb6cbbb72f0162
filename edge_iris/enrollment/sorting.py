"""Sorts one person's pictures into at most two eyes, by what they show and what they are called.

Pictures that match each other, directly or through others, are one eye. A side goes to the eye
that most of its pictures show, so one stray picture costs only itself. A tie is refused, because
a guess might enrol a stranger.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from edge_iris.enrollment import objections
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture, refuse
from edge_iris.protocol.messages import Side
from edge_iris.site.gallery.stored_eye import StoredEye
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import EnrolledEye
from edge_iris.vision.matching.same_eye import groups_of, matches

SIDES: tuple[Side, Side] = ("left", "right")


@dataclass(eq=False, slots=True)
class OfferedEye:
    """The pictures of one eye. They join the stored eye that it `grows`, if there is one."""

    side: Side | None
    pictures: list[Picture] = field(default_factory=list)
    grows: StoredEye | None = None
    replaces: list[StoredEye] = field(default_factory=list)
    fused: EnrolledEye | None = None

    @property
    def pending(self) -> bool:
        return any(picture.pending for picture in self.pictures)

    @property
    def code(self) -> IrisCode:
        assert self.fused
        return self.fused.code

    def votes(self) -> Counter[Side | None]:
        return Counter(picture.side for picture in self.pictures)


def sort_pictures(
    pictures: Sequence[Picture],
    stored: Sequence[StoredEye] = (),
    vouched: Collection[StoredEye] = (),
    *,
    other_eye: bool = False,
    lone_pair: bool = False,
) -> list[OfferedEye]:
    """Returns the eyes that gain pictures, and refuses all other pictures.

    A stored eye is `vouched` for if one of its own files came along with these. With `lone_pair`,
    two pictures that have no sides and do not match count as two eyes.
    """
    kept, new = _group(pictures, stored)
    shown = [eye for eye in kept if eye.pictures or eye.grows in vouched]
    unmatched = [picture for eye in new for picture in eye.pictures]
    stored_sides = {eye.side for eye in stored} - {None}
    clash = any(picture.side in stored_sides for picture in unmatched)
    if not shown and (clash or len(stored) == len(SIDES)):
        # This is most likely a namesake, who must not fill the place of a missing eye.
        refuse(unmatched, objections.NAMESAKE)
        return []
    if not stored and sum(len(eye.pictures) > 1 for eye in new) >= 2 * len(SIDES):
        # Majorities could give the left eye to one of these people and the right to another.
        refuse(unmatched, objections.SEVERAL_PEOPLE)
        return []

    everything = [*kept, *new]
    tied = _assign_sides(everything)
    unshown = {eye.side for eye in kept if eye not in shown}
    sided = [eye for eye in new if eye.side]
    unsided = [eye for eye in new if eye.votes().keys() == {None}]
    if len(new) > 1 and not (lone_pair and not stored and len(pictures) == len(SIDES)):
        unsided = [eye for eye in unsided if len(eye.pictures) > 1]
    for candidates in (sided, unsided):
        if len(kept) + len(candidates) <= len(SIDES):
            kept += candidates

    for eye in everything:
        for picture in eye.pictures:
            if eye not in kept or (picture.side and not eye.side):
                refuse([picture], _no_place(picture.side, len(eye.pictures), tied, unshown))
            elif eye.side and picture.side not in (None, eye.side):
                refuse([picture], objections.wrong_side(eye.side))
            elif stored and not eye.grows and not other_eye:
                refuse([picture], objections.OTHER_EYE)
        eye.pictures = [picture for picture in eye.pictures if picture.pending]
    return [eye for eye in kept if eye.pictures]


def sort_replacements(
    pictures: Sequence[Picture],
    stored: Sequence[StoredEye],
    *,
    other_eye: bool = False,
    lone_pair: bool = False,
) -> list[OfferedEye]:
    """Sorts the pictures as a newcomer's, and finds the stored eyes that they replace."""
    eyes = sort_pictures(pictures, lone_pair=lone_pair)
    if len(eyes) == len(SIDES):
        for old, by_order in zip(stored, eyes, strict=False):
            by_side = (eye for eye in eyes if old.side and eye.side == old.side)
            next(by_side, by_order).replaces.append(old)
    elif eyes and stored:
        [eye] = eyes
        alike = [old for old in stored if shows(eye.pictures, old)]
        sided = [old for old in stored if eye.side and old.side == eye.side]
        unsided = [old for old in stored if None in (old.side, eye.side)]
        eye.replaces = sided or alike or unsided
        if others := [old for old in alike if old not in eye.replaces]:
            opposite: Side = "right" if eye.side == "left" else "left"
            refuse(eye.pictures, objections.wrong_side(others[0].side or opposite))
        elif len(eye.replaces) > 1:
            refuse(eye.pictures, objections.WHICH_TO_REPLACE)
        elif eye.replaces:
            eye.side = eye.side or eye.replaces[0].side
        elif not other_eye:
            refuse(eye.pictures, objections.OTHER_EYE)
    return [eye for eye in eyes if eye.pending]


def shows(pictures: Sequence[Picture], stored: StoredEye, *, by_side: bool = False) -> bool:
    """Whether any of the pictures shows that eye."""
    return any(
        any(matches(picture.code, stored.codes, by_side and _opposed(stored.side, picture.side)))
        for picture in pictures
    )


def _group(
    pictures: Sequence[Picture], stored: Sequence[StoredEye]
) -> tuple[list[OfferedEye], list[OfferedEye]]:
    """Each stored eye with the pictures that show it, and the eyes that are new."""
    known, new = [OfferedEye(eye.side, grows=eye) for eye in stored], []
    for group in groups_of(pictures, _match):
        homes = (eye for eye in known if eye.grows and shows(group, eye.grows, by_side=True))
        if home := next(homes, None):
            home.pictures += group
        else:
            new.append(OfferedEye(None, group))
    return known, new


def _match(one: Picture, others: list[Picture]) -> list[bool]:
    opposed = [_opposed(one.side, other.side) for other in others]
    return matches(one.code, (other.code for other in others), opposed)


def _opposed(one: Side | None, other: Side | None) -> bool:
    """A person's two eyes share lids, lashes and glints, and one chance match would cost an eye."""
    return {one, other} == set(SIDES)


def _assign_sides(eyes: Sequence[OfferedEye]) -> set[Side]:
    """Gives each free side to the eye that most of its pictures show. Returns the tied sides."""
    votes = {eye: eye.votes() for eye in eyes}
    most = {side: max((count[side] for count in votes.values()), default=0) for side in SIDES}
    tied = set()
    for side in sorted(SIDES, key=lambda side: -most[side]):
        if most[side] and all(eye.side != side for eye in eyes):
            leaders = [eye for eye in eyes if votes[eye][side] == most[side]]
            if len(leaders) > 1:
                tied.add(side)
            elif leaders[0].side is None:
                leaders[0].side = side
    return tied


def _no_place(
    side: Side | None, agreeing: int, tied: set[Side], unshown: set[Side | None]
) -> Objection:
    """`unshown` are the sides of the stored eyes that none of the pictures shows."""
    if side is None:
        return objections.THIRD_EYE if agreeing > 1 else objections.LONE
    if side in tied:
        return objections.tied(side)
    return objections.unlike_stored(side) if side in unshown else objections.outvoted(side)
