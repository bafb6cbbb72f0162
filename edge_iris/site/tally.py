"""The site's people, counted for `status` and the desk's overview."""

from collections import Counter
from dataclasses import dataclass

from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.site.standing import lacks_consent


@dataclass(frozen=True, slots=True)
class Tally:
    """All but `by_status` are about active people. `failing` have an eye that no longer passes."""

    by_status: Counter[PersonStatus]
    recognisable: int
    without_consent: int
    failing: list[PersonRecord]

    @property
    def without_eye(self) -> int:
        return self.by_status[PersonStatus.ACTIVE] - self.recognisable


def tally_people(site: Site) -> Tally:
    everybody = site.people()
    active = [person for person in everybody if person.status == PersonStatus.ACTIVE]
    return Tally(
        Counter(person.status for person in everybody),
        sum(bool(person.usable_eyes) for person in active),
        sum(map(lacks_consent, active)),
        [person for person in active if any(eye.problem for eye in person.eyes)],
    )
