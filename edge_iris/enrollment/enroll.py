"""Enrolment: pictures in, stored eyes out, and a reason for each picture that is not used.

Each person is worked out on any core with no lock held, then saved in a transaction of their
own. An interrupted run therefore keeps all who were done, and other programs never wait long.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from edge_iris.bundle.messages import Side
from edge_iris.bundle.names import name_key, printable
from edge_iris.enrollment.derive import refresh_templates, same_eye
from edge_iris.enrollment.eyes import NewImage, StoredImage, images_of, store_eye
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome, PictureOutcome, Verdict
from edge_iris.enrollment.people import add_person, was_erased
from edge_iris.enrollment.pictures import BadPicture, GoodPicture, examine
from edge_iris.enrollment.records import EyeRecord, PersonRecord, Status, eye_label
from edge_iris.enrollment.site import Progress, Site
from edge_iris.enrollment.sorting import Labelled, sort_pictures
from edge_iris.enrollment.submissions import Picture, Read, Submission, files_under, gather
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.errors import EdgeIrisError
from edge_iris.parallel import map_in_parallel
from edge_iris.vision.template import EnrolledEye, Template

MAX_PICTURES_A_PERSON = 500  # In one run. Sorting them can compare each with each.

_SORT_ADVICE = "Check whose eye it is and which, or take more pictures of it."
_DUPLICATE_ADVICE = "One eye has one name. Rename that person, or erase them first."
_ERASED_ADVICE = "If they have consented anew, ask for them back with --again."


@dataclass(frozen=True, slots=True)
class _Job:
    submission: Submission
    person: PersonRecord | None
    stored: dict[EyeRecord, list[StoredImage]]


@dataclass(frozen=True, slots=True)
class _Eye:
    side: Side | None
    replaces: EyeRecord | None
    pictures: dict[int, GoodPicture]
    fused: EnrolledEye
    matches: set[int]


@dataclass(slots=True)
class _Plan:
    """Pictures go by their place in the submission. `matches` reach as far as `checked_up_to`."""

    job: _Job
    checked_up_to: int
    digests: list[bytes] = field(default_factory=list)
    outcomes: dict[int, PictureOutcome] = field(default_factory=dict)
    copies: dict[int, int] = field(default_factory=dict)
    eyes: list[_Eye] = field(default_factory=list)

    @property
    def vouched(self) -> bool:
        """Whether one of the pictures is stored under this person, which ties the rest to them."""
        return any(outcome.verdict == Verdict.ALREADY for outcome in self.outcomes.values())

    def settle(
        self,
        places: Iterable[int],
        verdict: Verdict,
        reason: str = "",
        advice: str = "",
        visible: bool = False,
    ) -> None:
        for n in places:
            picture = self.job.submission.pictures[n]
            self.outcomes[n] = PictureOutcome(picture, verdict, reason, advice, visible)


def enroll_paths(
    site: Site,
    sources: Sequence[Path],
    *,
    person: str | None = None,
    side: Side | None = None,
    again: bool = False,
    progress: Progress | None = None,
) -> Enrolment:
    """Enrol folders of eyes, sticks, sealed captures and single images."""
    return _enroll(site, files_under(sources), person, side, again, progress)


def enroll_files(
    site: Site,
    files: Iterable[tuple[str, bytes]],
    *,
    person: str | None = None,
    side: Side | None = None,
    again: bool = False,
    progress: Progress | None = None,
) -> Enrolment:
    """The same for files in memory, each with its path from the chosen folder's name down."""
    readers = [(path, partial(bytes, data)) for path, data in files]
    return _enroll(site, readers, person, side, again, progress)


def _enroll(
    site: Site,
    files: Iterable[tuple[str, Read]],
    person: str | None,
    side: Side | None,
    again: bool,
    progress: Progress | None,
) -> Enrolment:
    submissions, skipped = gather(site, files, person, side)
    refresh_templates(site, progress)
    known = KnownEyes(site, 2 * len(submissions))
    renamed = {name_key(old): each.id for each in site.people() for old in each.former_names}
    enrolment = Enrolment(skipped=skipped)
    jobs = (_job(site, submission, renamed) for submission in submissions)
    for plan in map_in_parallel(partial(_plan, known=known), jobs):
        with site.transaction():
            known.catch_up()
            job = _job(site, plan.job.submission, renamed)
            if job.stored != plan.job.stored:
                plan = _plan(job, known)  # An earlier capture or another program added to them.
            enrolment.people.append(_save(site, job.person, plan, known, again))
        if progress:
            progress(len(enrolment.people), len(submissions))
    return enrolment


def _job(site: Site, submission: Submission, renamed: dict[str, int]) -> _Job:
    with site.reading():
        person = site.find_person(submission.person)
        former = site.find_person(renamed.get(name_key(submission.person), 0))
        # An old name may have passed to someone else, so the pictures have to bear it out.
        if former and _holds_any(site, former, submission.pictures):
            person = former
        stored = {eye: images_of(site, person.id, eye) for eye in person.eyes} if person else {}
        return _Job(submission, person, stored)


def _holds_any(site: Site, person: PersonRecord, pictures: Sequence[Picture]) -> bool:
    held = {image.record.sha256 for image in images_of(site, person.id)}
    files = (_read(picture) for picture in pictures)
    return any(isinstance(data, bytes) and hashlib.sha256(data).digest() in held for data in files)


def _read(picture: Picture) -> bytes | BadPicture:
    try:
        return picture.read()
    except EdgeIrisError as error:
        return BadPicture("unreadable", str(error))


def _plan(job: _Job, known: KnownEyes) -> _Plan:
    plan, pictures = _Plan(job, known.newest), job.submission.pictures
    if len(pictures) > MAX_PICTURES_A_PERSON:
        reason = f"more than {MAX_PICTURES_A_PERSON} images for one person"
        plan.settle(range(len(pictures)), Verdict.REFUSED, reason, "A few of each eye are enough.")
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
        same_eye,
        vouched=plan.vouched,
    )
    for place, reason in refused.items():
        plan.settle([good[place][0]], Verdict.REFUSED, reason, _SORT_ADVICE)

    failed = [eye for eye in job.stored if eye.problem]
    for eye in sorted_eyes:
        added = dict(good[place] for place in eye.pictures)
        before = [] if eye.known is None else templates[eye.known]
        fused = enrol_eye([*before, *(picture.template for picture in added.values())])
        replaces = _take_failed(failed, eye.side) if eye.known is None else usable[eye.known]
        matches = known.matching(fused) if eye.known is None else set()
        plan.eyes.append(_Eye(eye.side, replaces, added, fused, matches))
    return plan


def _examine_new(plan: _Plan) -> dict[int, GoodPicture]:
    """Settle the pictures that are stored already or no good, and return the others."""
    held = {i.record.sha256: i.record for images in plan.job.stored.values() for i in images}
    good: dict[int, GoodPicture] = {}
    first: dict[bytes, int] = {}
    for n, picture in enumerate(plan.job.submission.pictures):
        data = _read(picture)
        if isinstance(data, BadPicture):
            plan.settle([n], Verdict.REFUSED, data.reason, data.advice)
            continue
        plan.digests.append(digest := hashlib.sha256(data).digest())
        if (record := held.get(digest)) and record.problem:
            reason = f"stored, but no longer passes: {record.problem}"
            plan.settle([n], Verdict.REFUSED, reason, "Take new pictures of this eye.")
        elif record:
            plan.settle([n], Verdict.ALREADY, visible=record.visible_light)
        elif first.setdefault(digest, n) != n:
            plan.copies[n] = first[digest]  # A copy must not count as a second vote.
        elif isinstance(
            result := examine(data, _file_name(picture), side=picture.side), BadPicture
        ):
            plan.settle([n], Verdict.REFUSED, result.reason, result.advice)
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


def _save(
    site: Site, person: PersonRecord | None, plan: _Plan, known: KnownEyes, again: bool
) -> PersonOutcome:
    name, pictures = plan.job.submission.person, plan.job.submission.pictures
    erased = not again and not plan.vouched and _was_erased(site, name, plan.digests)
    if erased:
        unsettled = [n for n in range(len(pictures)) if n not in plan.outcomes]
        plan.settle(unsettled, Verdict.REFUSED, "belongs to an erased person", _ERASED_ADVICE)
    owners = [_other_owner(site, person, eye, plan, known) for eye in plan.eyes if not erased]
    # Else the other eye of someone who is kept out would let them in under a new name.
    kept_out = next((o for o in owners if o and o.status != Status.ACTIVE), None)
    for eye, owner in zip(plan.eyes, owners, strict=False):
        if owner := owner or kept_out:
            status = "" if owner.status == Status.ACTIVE else f", who is {owner.status}"
            reason = f'already enrolled under another name: "{owner.name}"{status}'
            plan.settle(eye.pictures, Verdict.REFUSED, reason, _DUPLICATE_ADVICE)
        elif (images := _new_images(pictures, eye)) is None:
            reason = "a file changed while it was being enrolled"
            plan.settle(eye.pictures, Verdict.REFUSED, reason, "Enrol it again.")
        else:
            person = person or add_person(site, name, again=True)
            change = f"enrolled {len(images)} image(s) of the {eye_label(eye.side)}"
            fused = eye.fused.to_bytes()
            person = store_eye(
                site, person.id, eye.side, fused, images, replaces=eye.replaces, change=change
            )
            for n, good in eye.pictures.items():
                plan.settle([n], Verdict.ENROLLED, visible=good.visible_light)
    for n, original in plan.copies.items():
        outcome = plan.outcomes[original]
        verdict = Verdict.ALREADY if outcome.verdict == Verdict.ENROLLED else outcome.verdict
        plan.settle([n], verdict, outcome.reason, outcome.advice, visible=outcome.visible_light)
    outcomes = [plan.outcomes[n] for n in range(len(pictures))]
    return PersonOutcome(person.name if person else name, person, outcomes, erased)


def _was_erased(site: Site, name: str, digests: Sequence[bytes]) -> bool:
    sql = "SELECT 1 FROM erased WHERE tag = ?"
    tags = (site.vault.tag("image", digest) for digest in digests)
    return was_erased(site, name) or any(site.database.value(sql, tag) for tag in tags)


def _other_owner(
    site: Site, person: PersonRecord | None, eye: _Eye, plan: _Plan, known: KnownEyes
) -> PersonRecord | None:
    if eye.replaces and not eye.replaces.problem:
        return None
    for match in sorted(eye.matches | known.matching(eye.fused, after=plan.checked_up_to)):
        owner = site.database.value("SELECT person FROM eyes WHERE id = ?", match)
        if owner and not (person and owner == person.id):
            return site.person(owner)
    return None


def _new_images(pictures: Sequence[Picture], eye: _Eye) -> list[NewImage] | None:
    images = []
    for n, good in eye.pictures.items():
        data = _read(pictures[n])
        if isinstance(data, BadPicture) or hashlib.sha256(data).digest() != good.sha256:
            return None
        name, template = _file_name(pictures[n]), good.template.to_bytes()
        images.append(NewImage(name, data, good.sha256, template, good.centre, good.visible_light))
    return images


def _file_name(picture: Picture) -> str:
    return printable(PurePosixPath(picture.path).name)
