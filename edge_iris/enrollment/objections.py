"""Why a picture is not enrolled, each cause with the advice that fits it."""

from dataclasses import dataclass

from edge_iris.errors import Remedy, Step
from edge_iris.protocol.messages import Side
from edge_iris.site.records import PersonStatus
from edge_iris.vision.refusal import Refusal


@dataclass(frozen=True, slots=True)
class Objection:
    """If it `waits`, an answer from the user could lift it, so a door must keep the capture."""

    reason: str
    advice: str = ""
    remedy: Remedy | None = None
    waits: bool = False


def _question(reason: str, advice: str, step: Step, subject: str = "") -> Objection:
    return Objection(reason, advice, Remedy(step, subject), waits=True)


_ERASED = "belongs to an erased person"
_WHOSE = "Check whose eye it is."
_STORED_MAY_BE_WRONG = "If these are theirs, the stored images are at fault."

ERASED = Objection(_ERASED, remedy=Remedy(Step.ENROL_AGAIN))
SEVERAL_ERASED = Objection(
    _ERASED,
    "Several here were erased, and each must consent anew: give one's folder or capture alone.",
    Remedy(Step.ENROL_AGAIN),
)
DISCARDED = Objection("the capture was discarded", "To enrol it after all, give the name with it.")
REMOVED = Objection(
    "was removed from the site",
    "To bring it back, give that file alone, or replace the eye's images with these.",
)
CHANGED = Objection("a file changed while it was being enrolled", "Enrol it again.", waits=True)

OTHER_EYE = _question(
    "matches nothing that is enrolled under this name", "It may be a stranger's.", Step.OTHER_EYE
)
EYES_IN_TURN = _question(
    "the video shows two different eyes, one after the other",
    "They may be two people's. Film one eye at a time.",
    Step.OTHER_EYE,
)
SECOND_EYE = _question("is a second eye in the video", "It may be a stranger's.", Step.OTHER_EYE)
NAMESAKE = _question(
    "does not match the eyes enrolled under this name",
    f"A namesake needs a name or staff number of their own. {_STORED_MAY_BE_WRONG}",
    Step.REPLACE_IMAGES,
)
WHICH_TO_REPLACE = _question(
    "could replace either of the enrolled eyes",
    "Give both eyes, or first remove the images of the one that is wrong.",
    Step.NAME_SIDE,
)
LIKE_ONE_ERASED = _question(
    "the name is like that of an erased person",
    "If it is that person, enrol them only if they have consented anew.",
    Step.NEW_PERSON,
)
SEVERAL_PEOPLE = Objection(
    "one name is given for the eyes of several people", "Enrol one person's images at a time."
)
SEVERAL_FOLDERS = Objection(
    "one name is given for several folders that have no eye in common",
    "They may be different people's. Enrol one folder at a time.",
)
SEEN_BRIEFLY = Objection(
    "does not match the rest of the video", "It is a look aside, or another eye. " + _WHOSE
)
THIRD_EYE = Objection(
    "does not match the other images, which with it show more than two eyes", _WHOSE
)
LONE = Objection(
    "does not match the other images, and nothing says that it is the other eye",
    _WHOSE,
    Remedy(Step.NAME_SIDE),
)


def poor(refusal: Refusal) -> Objection:
    return Objection(refusal.value, refusal.advice)


def too_many(limit: int) -> Objection:
    return Objection(f"more than {limit} images for one person", "A few of each eye are enough.")


def unreadable(error: Exception, *, waits: bool = False) -> Objection:
    return Objection("unreadable", str(error), waits=waits)


def no_longer_passes(problem: str) -> Objection:
    return Objection(f"stored, but no longer passes: {problem}", "Take new pictures of this eye.")


def ambiguous(labels: list[str]) -> Objection:
    either = " or ".join(f'"{label}"' for label in labels)
    return _question(f"the name could mean {either}", "", Step.NAME_PERSON)


def like_one_kept_out(label: str, status: PersonStatus) -> Objection:
    return _question(
        f'the name is like a present or former name of "{label}", who is {status}',
        "If it is that person, a new record would let them in again.",
        Step.NEW_PERSON,
    )


def shared_name(whose: str, person: str) -> Objection:
    """`person` is the staff number or id of the one whom the name means today."""
    advice = "These may be that person's eyes. Give a staff number or an id, not the name alone."
    return _question(f"the name was also that of {whose}", advice, Step.NAME_PERSON, person)


def unknown_staff_number(number: str) -> Objection:
    advice = "Check the number, or give their name."
    return _question(f'nobody has the staff number in "{number}"', advice, Step.NEW_PERSON)


def one_of_two_eyes(which: str) -> Objection:
    advice = "Nothing says that both are one person's. If they are not, give one eye's images."
    return _question(f"shows the {which} of two different eyes", advice, Step.OTHER_EYE)


def withdrawn(label: str) -> Objection:
    return Objection(f'"{label}" has withdrawn consent', remedy=Remedy(Step.RECORD_CONSENT, label))


def wrong_side(shows: Side) -> Objection:
    return Objection(
        f"does not match its side: it shows the same eye as the {shows} images",
        f"Either it belongs with the {shows} eye, or those images have the wrong side, or both "
        "eyes mirror one bright window.",
    )


def outvoted(side: Side) -> Objection:
    return Objection(f"does not match the other images of the {side} eye", _WHOSE)


def unlike_stored(side: Side) -> Objection:
    return _question(outvoted(side).reason, _STORED_MAY_BE_WRONG, Step.REPLACE_IMAGES)


def tied(side: Side) -> Objection:
    return Objection(
        f"{outvoted(side).reason}, and none has a majority",
        "Take out those that show another eye, or add more of the right one.",
    )


def taken(owner: str, status: PersonStatus, *, turned: bool, itself: bool) -> Objection:
    """`itself` is false for a picture that only came with the eye that is `owner`'s."""
    whose = f'"{owner}"' if status == PersonStatus.ACTIVE else f'"{owner}", who is {status}'
    what = "" if itself else "came with an eye that is "
    if turned:
        return Objection(
            f"{what}a mirrored or turned copy of one enrolled for {whose}",
            "Use pictures as the camera took them. If these are, the stored ones are at fault.",
        )
    reason = f"{what}already enrolled under another name: {whose}"
    if status == PersonStatus.REVOKED:
        return Objection(reason, "Enrolling does not let them in again.")
    advice = "These seem to be that person's. If their stored images are wrong, remove those."
    return _question(reason, advice, Step.NAME_PERSON, owner)


def turned_copy(*, of_stored: bool) -> Objection:
    reason = "matches this person's other images only when mirrored or turned"
    advice = "Use pictures as the camera took them."
    if of_stored:
        stored = "If these are, the stored ones are at fault."
        return _question(reason, f"{advice} {stored}", Step.REPLACE_IMAGES)
    return Objection(reason, advice)
