"""Enrolment: pictures in, stored eyes out, and a reason for each picture that is not used.

Each person is worked out on any core with no lock held, then saved in a transaction of their
own. An interrupted run therefore keeps all who were done, and other programs never wait long.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from edge_iris.bundle.messages import Side
from edge_iris.bundle.names import name_key
from edge_iris.enrollment.derive import refresh_templates
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome, PictureVerdict
from edge_iris.enrollment.pictures import BadPicture
from edge_iris.enrollment.planning import (
    Plan,
    PlannedEye,
    file_name,
    job_for,
    plan_for,
    read_picture,
)
from edge_iris.enrollment.submissions import Picture, Read, files_under, gather
from edge_iris.parallel import map_in_parallel
from edge_iris.site.eyes import NewImage, store_eye
from edge_iris.site.marks import erased_with, was_erased
from edge_iris.site.people import add_person
from edge_iris.site.plain_words import counted
from edge_iris.site.records import PersonRecord, PersonStatus, eye_label
from edge_iris.site.site import Progress, Site
from edge_iris.site.store.eyes import person_of

_FEW_PEOPLE = 30
_DUPLICATE_ADVICE = "One eye has one name. Rename that person, or erase them first."
_ERASED_ADVICE = "If they have consented anew, ask for them back with --again."


def enrol_paths(
    site: Site,
    sources: Sequence[Path],
    *,
    person: str | None = None,
    side: Side | None = None,
    again: bool = False,
    progress: Progress | None = None,
) -> Enrolment:
    """Enrol folders of eyes, sticks, sealed captures and single images."""
    return _enrol(site, files_under(sources), person, side, again, progress)


def enrol_files(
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
    return _enrol(site, readers, person, side, again, progress)


def _enrol(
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
    jobs = (job_for(site, submission, renamed) for submission in submissions)
    for plan in map_in_parallel(plan_for, jobs, few=_FEW_PEOPLE):
        with site.transaction():
            known.catch_up()
            job = job_for(site, plan.job.submission, renamed)
            if job.stored != plan.job.stored:
                plan = plan_for(job)  # An earlier capture or another program added to them.
            enrolment.people.append(_save(site, job.person, plan, known, again))
        if progress:
            progress(len(enrolment.people), len(submissions))
    return enrolment


def _save(
    site: Site, person: PersonRecord | None, plan: Plan, known: KnownEyes, again: bool
) -> PersonOutcome:
    name, pictures = plan.job.submission.person, plan.job.submission.pictures
    erased = not again and not plan.vouched and _was_erased(site, name, plan.digests)
    if erased:
        unsettled = [n for n in range(len(pictures)) if n not in plan.outcomes]
        plan.settle(
            unsettled, PictureVerdict.REFUSED, "belongs to an erased person", _ERASED_ADVICE
        )
    owners = [_other_owner(site, person, eye, known) for eye in plan.eyes if not erased]
    # Else the other eye of someone who is kept out would let them in under a new name.
    kept_out = next((o for o in owners if o and o.status != PersonStatus.ACTIVE), None)
    for eye, owner in zip(plan.eyes, owners, strict=False):
        if owner := owner or kept_out:
            status = "" if owner.status == PersonStatus.ACTIVE else f", who is {owner.status}"
            reason = f'already enrolled under another name: "{owner.name}"{status}'
            plan.settle(eye.pictures, PictureVerdict.REFUSED, reason, _DUPLICATE_ADVICE)
        elif (images := _new_images(pictures, eye)) is None:
            reason = "a file changed while it was being enrolled"
            plan.settle(eye.pictures, PictureVerdict.REFUSED, reason, "Enrol it again.")
        else:
            person = person or add_person(site, name, again=True)
            change = f"enrolled {counted(len(images), 'image')} of the {eye_label(eye.side)}"
            fused = eye.fused.to_bytes()
            person = store_eye(
                site, person.id, eye.side, fused, images, replaces=eye.replaces, change=change
            )
            for n, good in eye.pictures.items():
                plan.settle([n], PictureVerdict.ENROLLED, visible=good.visible_light)
    for n, original in plan.copies.items():
        outcome = plan.outcomes[original]
        verdict = (
            PictureVerdict.ALREADY
            if outcome.verdict == PictureVerdict.ENROLLED
            else outcome.verdict
        )
        plan.settle([n], verdict, outcome.reason, outcome.advice, visible=outcome.visible_light)
    outcomes = [plan.outcomes[n] for n in range(len(pictures))]
    return PersonOutcome(person.name if person else name, person, outcomes, erased)


def _was_erased(site: Site, name: str, digests: Sequence[bytes]) -> bool:
    return was_erased(site, name) or any(erased_with(site, digest) for digest in digests)


def _other_owner(
    site: Site, person: PersonRecord | None, eye: PlannedEye, known: KnownEyes
) -> PersonRecord | None:
    if eye.replaces and not eye.replaces.problem:
        return None
    for match in sorted(known.matching(eye.fused)):
        owner = person_of(site.database, match)
        if owner and not (person and owner == person.id):
            return site.person(owner)
    return None


def _new_images(pictures: Sequence[Picture], eye: PlannedEye) -> list[NewImage] | None:
    images = []
    for n, good in eye.pictures.items():
        data = read_picture(pictures[n])
        if isinstance(data, BadPicture) or hashlib.sha256(data).digest() != good.sha256:
            return None
        name, template = file_name(pictures[n]), good.template.to_bytes()
        images.append(NewImage(name, data, good.sha256, template, good.centre, good.visible_light))
    return images
