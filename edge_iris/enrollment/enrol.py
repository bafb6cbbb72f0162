"""Enrolment: pictures in, stored eyes out, and a reason for each picture that is not used.

Each person is worked out on any core with no lock held, then saved in a transaction of their
own. An interrupted run therefore keeps all who were done, and other programs never wait long.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from edge_iris.enrollment import objections
from edge_iris.enrollment.duplicates import refuse_duplicates
from edge_iris.enrollment.jobs import Confirmed, JobMaker
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome, PictureVerdict
from edge_iris.enrollment.planning import Plan, PlannedEye, plan_for
from edge_iris.enrollment.submissions import Gathered, Offered, Submission, files_under, gather
from edge_iris.errors import EdgeIrisError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.protocol.messages import Side
from edge_iris.site.doors.captures import DealtWith, dealt_with, record_capture
from edge_iris.site.gallery.derive import refresh_templates
from edge_iris.site.gallery.eyes import NewImage, remove_eye, store_eye
from edge_iris.site.gallery.galleries import check_strangers
from edge_iris.site.people.editing import add_person
from edge_iris.site.people.search import resembling
from edge_iris.site.records import PersonRecord, eye_label
from edge_iris.site.site import Progress, Site
from edge_iris.text.lists import counted

_FEW_PEOPLE = 30


def enrol_paths(
    site: Site,
    sources: Sequence[Path],
    *,
    person: str | None = None,
    side: Side | None = None,
    progress: Progress | None = None,
    **confirmed: Unpack[Confirmed],
) -> Enrolment:
    """Enrol folders of eyes, sticks, sealed captures and single images."""
    gathered = gather(site, files_under(sources), person, side, progress)
    return enrol(site, gathered, confirmed, progress)


def enrol_files(
    site: Site,
    files: Iterable[tuple[str, bytes]],
    *,
    person: str | None = None,
    side: Side | None = None,
    progress: Progress | None = None,
    **confirmed: Unpack[Confirmed],
) -> Enrolment:
    """The same for files in memory, each with its path from the chosen folder's name down."""
    offered = [Offered(path, partial(bytes, data)) for path, data in files]
    return enrol(site, gather(site, offered, person, side, progress), confirmed, progress)


def enrol(
    site: Site, gathered: Gathered, confirmed: Confirmed, progress: Progress | None = None
) -> Enrolment:
    submissions = gathered.submissions
    refresh_templates(site, progress)
    known, jobs = KnownEyes(site, 2 * len(submissions)), JobMaker(site, submissions, confirmed)
    alike = {each.person: resembling(site, each.person) for each in submissions}
    enrolment = Enrolment(skipped=gathered.skipped, unnamed=gathered.unnamed)
    for plan in map_in_parallel(plan_for, map(jobs.of, submissions), few=_FEW_PEOPLE):
        submission = submissions[len(enrolment.people)]
        with site.transaction():
            known.catch_up()
            job = jobs.of(plan.job.submission, plan.job.digests)
            if job != plan.job:
                plan = plan_for(job)  # An earlier capture or another program has changed them.
            refuse_duplicates(site, plan, known)
            person = _save(site, plan)
            pictures = [plan.outcomes[n] for n in range(len(submission.pictures))]
            resembles = alike[submission.person] if person and not job.person else []
            enrolment.people.append(PersonOutcome(submission, person, pictures, resembles))
            _record_capture(site, enrolment.people[-1])
        if progress:
            progress(len(enrolment.people), len(submissions))
    check_strangers(site)
    return enrolment


def discard(site: Site, submissions: Iterable[Submission]) -> list[Submission]:
    """Give up the captures that the site has yet to deal with, so that doors delete them."""
    with site.transaction():
        waiting = {
            s.capture: s for s in submissions if s.capture and not dealt_with(site, s.capture.id)
        }
        for capture in waiting:
            record_capture(site, capture.id, DealtWith(capture.door, discarded=True))
        if waiting:
            site.note(f"discarded {counted(len(waiting), 'capture')}")
        return list(waiting.values())


def _save(site: Site, plan: Plan) -> PersonRecord | None:
    person = plan.job.person
    images = [_new_images(plan, eye) for eye in plan.eyes]
    if not all(images):
        plan.refuse((n for eye in plan.eyes for n in eye.pictures), objections.CHANGED)
        plan.eyes = []
    for old in (old for eye in plan.eyes for old in eye.ousts):
        person = person and remove_eye(site, person.id, old)
    for eye, new in zip(plan.eyes, images, strict=False):
        person = person or add_person(site, plan.job.submission.person, again=True)
        change = f"enrolled {counted(len(new), 'image')} of the {eye_label(eye.side)}"
        fused = eye.fused.to_bytes()
        person = store_eye(site, person.id, eye.side, fused, new, replaces=eye.grows, change=change)
        for n, good in eye.pictures.items():
            plan.accept(n, PictureVerdict.ENROLLED, good.visible_light)
    for n, original in plan.copies.items():
        outcome = plan.outcomes[original]
        verdict = outcome.verdict if outcome.objection else PictureVerdict.ALREADY
        picture = plan.job.submission.pictures[n]
        plan.outcomes[n] = replace(outcome, picture=picture, verdict=verdict)
    return person


def _new_images(plan: Plan, eye: PlannedEye) -> list[NewImage]:
    """None of them, if a file is no longer what was examined."""
    images = []
    for n, good in eye.pictures.items():
        picture = plan.job.submission.pictures[n]
        try:
            data = picture.read()
        except EdgeIrisError:
            return []
        if not hashlib.sha256(data).digest() == good.sha256 == plan.job.digests[n]:
            return []
        name, template = picture.file_name, good.template.to_bytes()
        images.append(NewImage(name, data, good.sha256, template, good.centre, good.visible_light))
    return images


def _record_capture(site: Site, outcome: PersonOutcome) -> None:
    capture = outcome.submission.capture
    if capture is None or outcome.waits:
        return
    if outcome.person and outcome.any_enrolled:
        record_capture(site, capture.id, DealtWith(capture.door, outcome.person.id))
    elif not dealt_with(site, capture.id):
        record_capture(site, capture.id, DealtWith(capture.door))
