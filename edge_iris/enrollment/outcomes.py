"""What a run of enrolment did, person by person."""

from dataclasses import dataclass, field

from edge_iris.enrollment.folders import Skipped
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture, Verdict
from edge_iris.enrollment.submissions import Confirmed, Submission
from edge_iris.errors import Step
from edge_iris.site.records import PersonRecord


@dataclass(slots=True)
class PersonOutcome:
    """`person` is their record afterwards, or None if the site does not have them."""

    submission: Submission
    person: PersonRecord | None
    resembles: list[PersonRecord]  # The people whose names a newcomer's may be a spelling of.
    confirmed: Confirmed

    @property
    def pictures(self) -> list[Picture]:
        return self.submission.pictures

    @property
    def name(self) -> str:
        return self.person.name if self.person else self.submission.person

    @property
    def objections(self) -> list[Objection]:
        return list(dict.fromkeys(each.objection for each in self.pictures if each.objection))

    @property
    def steps(self) -> set[Step]:
        return {each.remedy.step for each in self.objections if each.remedy}

    @property
    def suggested_name(self) -> str:
        """The person whose eyes these seem to be, if enrolment has asked whose they are."""
        remedies = (each.remedy for each in self.objections if each.remedy)
        return next((r.subject for r in remedies if r.step == Step.NAME_PERSON), "")

    @property
    def erased(self) -> bool:
        """They were erased, and nobody asked for them back."""
        return Step.ENROL_AGAIN in self.steps

    @property
    def waits(self) -> bool:
        return any(each.waits for each in self.objections)

    @property
    def any_enrolled(self) -> bool:
        return any(each.stored for each in self.pictures)

    @property
    def needs_waiver(self) -> bool:
        """The door found that their pupil does not answer light, and would refuse them for it."""
        waived = self.person and self.person.reflex_waived
        return self.submission.no_reflex and self.any_enrolled and not waived

    @property
    def looks_printed(self) -> bool:
        """One image in a patterned lens is enough to weaken the eye that it is fused into."""
        return any(each.stored and each.looks_printed for each in self.pictures)


@dataclass(slots=True)
class Enrolment:
    """`unnamed` holds those of the `skipped` images that lack only a name."""

    people: list[PersonOutcome] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unnamed: list[Picture] = field(default_factory=list)
    confirmed: Confirmed = field(default_factory=Confirmed)

    def count(self, verdict: Verdict) -> int:
        return sum(p.verdict == verdict for outcome in self.people for p in outcome.pictures)

    @property
    def any_enrolled(self) -> bool:
        """Whether the site now holds any of the eyes that were offered."""
        return any(outcome.any_enrolled for outcome in self.people)

    @property
    def in_visible_light(self) -> list[str]:
        names = (o.name for o in self.people if any(p.visible_light for p in o.pictures))
        return list(dict.fromkeys(names))
