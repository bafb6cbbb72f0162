"""What enrolment did with each picture."""

from dataclasses import dataclass, field
from enum import StrEnum

from edge_iris.enrollment.folders import Skipped
from edge_iris.enrollment.submissions import Picture
from edge_iris.site.records import PersonRecord


class PictureVerdict(StrEnum):
    ENROLLED = "enrolled"
    ALREADY = "already enrolled"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class PictureOutcome:
    """`picture.read()` gives the file, also for one that came inside a sealed capture."""

    picture: Picture
    verdict: PictureVerdict
    reason: str = ""
    advice: str = ""
    visible_light: bool = False


@dataclass(frozen=True, slots=True)
class PersonOutcome:
    """`person` is their record afterwards, or None if the site does not have them."""

    name: str
    person: PersonRecord | None
    pictures: list[PictureOutcome]
    erased: bool = False  # They were erased, and nobody asked for them back.


@dataclass(slots=True)
class Enrolment:
    people: list[PersonOutcome] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def count(self, verdict: PictureVerdict) -> int:
        return sum(p.verdict == verdict for outcome in self.people for p in outcome.pictures)

    @property
    def any_enrolled(self) -> bool:
        """Whether the site now holds any of the eyes that were offered."""
        return bool(self.count(PictureVerdict.ENROLLED) or self.count(PictureVerdict.ALREADY))
