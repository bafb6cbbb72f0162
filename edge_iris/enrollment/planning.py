"""Working out what enrolment would do with one person's pictures. Nothing here writes."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from edge_iris.bundle.messages import Side
from edge_iris.bundle.names import name_key, printable
from edge_iris.enrollment.derive import belong_together
from edge_iris.enrollment.outcomes import PictureOutcome, PictureVerdict
from edge_iris.enrollment.pictures import BadPicture, GoodPicture, examine
from edge_iris.enrollment.sorting import Labelled, sort_pictures
from edge_iris.enrollment.submissions import Picture, Submission
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.errors import EdgeIrisError
from edge_iris.site.eyes import StoredImage, images_of
from edge_iris.site.records import EyeRecord, PersonRecord
from edge_iris.site.site import Site
from edge_iris.vision.template import EnrolledEye, Template

MAX_PICTURES_A_PERSON = 500  # In one run. Sorting them can compare each with each.

_SORT_ADVICE = "Check whose eye it is and which, or take more pictures of it."


@dataclass(frozen=True, slots=True)
class Job:
    submission: Submission
    person: PersonRecord | None
    stored: dict[EyeRecord, list[StoredImage]]


@dataclass(frozen=True, slots=True)
class PlannedEye:
    side: Side | None
    replaces: EyeRecord | None
    pictures: dict[int, GoodPicture]
    fused: EnrolledEye


@dataclass(slots=True)
class Plan:
    """Pictures go by their place in the submission."""

    job: Job
    digests: list[bytes] = field(default_factory=list)
    outcomes: dict[int, PictureOutcome] = field(default_factory=dict)
    copies: dict[int, int] = field(default_factory=dict)
    eyes: list[PlannedEye] = field(default_factory=list)

    @property
    def vouched(self) -> bool:
        """Whether one of the pictures is stored under this person, which ties the rest to them."""
        return any(outcome.verdict == PictureVerdict.ALREADY for outcome in self.outcomes.values())

    def settle(
        self,
        places: Iterable[int],
        verdict: PictureVerdict,
        reason: str = "",
        advice: str = "",
        visible: bool = False,
    ) -> None:
        for n in places:
            picture = self.job.submission.pictures[n]
            self.outcomes[n] = PictureOutcome(picture, verdict, reason, advice, visible)


def job_for(site: Site, submission: Submission, renamed: dict[str, int]) -> Job:
    with site.reading():
        person = site.find_person(submission.person)
        former = site.find_person(renamed.get(name_key(submission.person), 0))
        # An old name may have passed to someone else, so the pictures have to bear it out.
        if former and _holds_any(site, former, submission.pictures):
            person = former
        stored = {eye: images_of(site, person.id, eye) for eye in person.eyes} if person else {}
        return Job(submission, person, stored)


def _holds_any(site: Site, person: PersonRecord, pictures: Sequence[Picture]) -> bool:
    held = {image.record.sha256 for image in images_of(site, person.id)}
    files = (read_picture(picture) for picture in pictures)
    return any(isinstance(data, bytes) and hashlib.sha256(data).digest() in held for data in files)


def read_picture(picture: Picture) -> bytes | BadPicture:
    try:
        return picture.read()
    except EdgeIrisError as error:
        return BadPicture("unreadable", str(error))


def plan_for(job: Job) -> Plan:
    plan, pictures = Plan(job), job.submission.pictures
    if len(pictures) > MAX_PICTURES_A_PERSON:
        reason = f"more than {MAX_PICTURES_A_PERSON} images for one person"
        plan.settle(
            range(len(pictures)), PictureVerdict.REFUSED, reason, "A few of each eye are enough."
        )
        return plan
    good = list(_examine_new(plan).items())
    usable = [eye for eye in job.stored if not eye.problem]
    templates = [
        [Template.from_bytes(image.template) for image in job.stored[eye] if image.template]
        for eye in (usable if good else ())
    ]
    sorted_eyes, refused = sort_pictures(
        [Labelled(eye.side, held) for eye, held in zip(usable, templates, strict=False)],
        [Labelled(pictures[n].side, picture.template) for n, picture in good],
        belong_together,
        vouched=plan.vouched,
    )
    for place, reason in refused.items():
        plan.settle([good[place][0]], PictureVerdict.REFUSED, reason, _SORT_ADVICE)

    failed = [eye for eye in job.stored if eye.problem]
    for eye in sorted_eyes:
        added = dict(good[place] for place in eye.pictures)
        before = [] if eye.known is None else templates[eye.known]
        fused = enrol_eye([*before, *(picture.template for picture in added.values())])
        replaces = _take_failed(failed, eye.side) if eye.known is None else usable[eye.known]
        plan.eyes.append(PlannedEye(eye.side, replaces, added, fused))
    return plan


def _examine_new(plan: Plan) -> dict[int, GoodPicture]:
    """Settle the pictures that are stored already or no good, and return the others."""
    held = {i.record.sha256: i.record for images in plan.job.stored.values() for i in images}
    good: dict[int, GoodPicture] = {}
    first: dict[bytes, int] = {}
    for n, picture in enumerate(plan.job.submission.pictures):
        data = read_picture(picture)
        if isinstance(data, BadPicture):
            plan.settle([n], PictureVerdict.REFUSED, data.reason, data.advice)
            continue
        plan.digests.append(digest := hashlib.sha256(data).digest())
        if (record := held.get(digest)) and record.problem:
            reason = f"stored, but no longer passes: {record.problem}"
            plan.settle([n], PictureVerdict.REFUSED, reason, "Take new pictures of this eye.")
        elif record:
            plan.settle([n], PictureVerdict.ALREADY, visible=record.visible_light)
        elif first.setdefault(digest, n) != n:
            plan.copies[n] = first[digest]  # A copy must not count as a second vote.
        elif isinstance(result := examine(data, file_name(picture), side=picture.side), BadPicture):
            plan.settle([n], PictureVerdict.REFUSED, result.reason, result.advice)
        else:
            good[n] = result
    return good


def _take_failed(failed: list[EyeRecord], side: Side | None) -> EyeRecord | None:
    """New pictures mend an eye that a new pipeline could no longer read."""
    for eye in failed:
        if eye.side == side or None in (eye.side, side):
            failed.remove(eye)
            return eye
    return None


def file_name(picture: Picture) -> str:
    return printable(PurePosixPath(picture.path).name)
