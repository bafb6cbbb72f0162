"""One eye has one name: this refuses pictures that show someone whom the site has already."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edge_iris.enrollment import objections
from edge_iris.enrollment.identity import OnRecord
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture, refuse
from edge_iris.enrollment.sorting import SIDES, OfferedEye
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site
from edge_iris.vision.encoding.iris_code import IrisCode

_MOST_STRAYS = 12  # Each costs a search of the whole site.


@dataclass(frozen=True, slots=True)
class _Duplicate:
    pictures: list[Picture]
    owner: PersonRecord
    turned: bool = False


def refuse_duplicates(
    site: Site,
    pictures: Sequence[Picture],
    eyes: Sequence[OfferedEye],
    known: OnRecord,
    everybody: KnownEyes,
) -> None:
    """Someone else's eye costs the whole submission, because the rest may be their other eye.

    That would give them a second record, which revoking the first would not reach. Only a stray
    picture, whose side has an eye without it, costs no more than itself.
    """
    person = known.person
    replaced = {old.record.id for eye in eyes for old in eye.replaces}

    def search(shown_in: list[Picture], code: IrisCode) -> Iterator[_Duplicate]:
        owners, turned = everybody.owners(code, replaced)
        # Their own eye is no duplicate, unless it is offered mirrored or turned as a new one.
        counted = [owner for owner in map(site.person, owners) if turned or owner != person]
        return (_Duplicate(shown_in, owner, turned) for owner in counted[:1])

    def objection(found: _Duplicate, *, itself: bool = True) -> Objection:
        if (owner := found.owner) == person:
            return objections.turned_copy(of_stored=True)
        return objections.taken(site.label(owner), owner.status, turned=found.turned, itself=itself)

    new = [eye for eye in eyes if not eye.grows]
    whole_eyes = [found for eye in new for found in search(eye.pictures, eye.code)]
    # Pictures that are refused in any case can still say whose the folder is.
    refused = [p for p in pictures if p.objection and p.template and (p.good or new)]
    refused.sort(key=lambda picture: not picture.good)
    strays = [found for p in refused[:_MOST_STRAYS] for found in search([p], p.code)]
    for picture in pictures:
        owner = site.find_person(everybody.files_of_refused_eyes.get(picture.sha256, 0))
        if owner and owner != person:
            strays.append(_Duplicate([picture], owner))

    sides = [eye.side for eye in new] + [eye.side for eye in known.eyes]

    def has_no_eye_of_its_side(stray: _Duplicate) -> bool:
        side = stray.pictures[0].side
        return side not in sides if side else len(sides) < len(SIDES)

    decisive = [*whole_eyes, *filter(has_no_eye_of_its_side, strays)]
    if first := next((found for found in decisive if found.owner != person), None):
        for eye in eyes:
            refuse(eye.pictures, objection(first, itself=False))
    for found in (*whole_eyes, *strays):
        refuse((picture for picture in found.pictures if picture.good), objection(found))
