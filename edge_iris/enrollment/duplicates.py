"""One eye has one name: refusing pictures that show someone whom the site has already."""

from dataclasses import dataclass

from edge_iris.enrollment import objections
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.planning import Plan
from edge_iris.enrollment.sorting import SIDES
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site
from edge_iris.site.store.eyes import person_of
from edge_iris.vision.encoding.iris_code import IrisCode

_MOST_STRAYS = 12  # Each costs a search of the whole site.


@dataclass(frozen=True, slots=True)
class _Found:
    places: list[int]
    owner: PersonRecord
    turned: bool = False


def refuse_duplicates(site: Site, plan: Plan, known: KnownEyes) -> None:
    """Someone else's eye costs the whole submission, since the rest may be their other eye.

    That would make them a second record, which revoking the first would not reach. Only a stray
    picture, whose side has an eye without it, costs no more than itself.
    """
    person, pictures = plan.job.person, plan.job.submission.pictures
    new = [eye for eye in plan.eyes if not eye.grows]
    decisive = [
        (found, eye)
        for eye in new
        if (found := _search(site, plan, known, list(eye.pictures), eye.fused.code))
    ]
    for own, eye in decisive:
        if own.owner == person:
            plan.eyes = [other for other in plan.eyes if other is not eye]
            plan.refuse(own.places, objections.turned_copy(of_stored=True))
    others = [found for found, _ in decisive if found.owner != person]

    sides = [eye.side for eye in new] + [eye.side for eye in plan.job.stored]
    for stray in _strays(site, plan, known, poor_too=bool(new)):
        side = pictures[stray.places[0]].side
        if stray.owner != person and (side not in sides if side else len(sides) < len(SIDES)):
            others.append(stray)
        if stray.places[0] in plan.good:
            own_copy = objections.turned_copy(of_stored=True)
            plan.refuse(stray.places, own_copy if stray.owner == person else _taken(site, stray))
    if others:
        for eye in plan.eyes:
            plan.refuse(eye.pictures, _taken(site, others[0], itself=False))
        for found in others:
            plan.refuse((n for n in found.places if n in plan.good), _taken(site, found))
        plan.eyes = []


def _strays(site: Site, plan: Plan, known: KnownEyes, *, poor_too: bool) -> list[_Found]:
    """Pictures that are refused in any case, but say whose the folder is."""
    refused = [n for n in plan.codes if n in plan.outcomes and plan.outcomes[n].objection]
    places = [n for n in refused if n in plan.good]
    places += [n for n in refused if poor_too and n not in plan.good]
    found = [_search(site, plan, known, [n], plan.codes[n]) for n in places[:_MOST_STRAYS]]
    for n, digest in enumerate(plan.job.digests):
        owner = site.find_person(known.files_of_refused_eyes.get(digest, 0))
        if owner and owner != plan.job.person:
            found.append(_Found([n], owner))
    return [each for each in found if each]


def _search(
    site: Site, plan: Plan, known: KnownEyes, places: list[int], code: IrisCode
) -> _Found | None:
    person = plan.job.person
    ousted = {old.id for eye in plan.eyes for old in eye.ousts}

    def owners(eyes: list[int]) -> list[PersonRecord]:
        numbers = (person_of(site.database, eye) for eye in eyes if eye not in ousted)
        return [site.person(number) for number in numbers if number]

    if upright := owners(known.matching(code)):
        return next((_Found(places, owner) for owner in upright if owner != person), None)
    turned = owners(known.matching_when_turned(code))
    return _Found(places, turned[0], turned=True) if turned else None


def _taken(site: Site, found: _Found, *, itself: bool = True) -> objections.Objection:
    owner = found.owner
    return objections.taken(site.label(owner), owner.status, turned=found.turned, itself=itself)
