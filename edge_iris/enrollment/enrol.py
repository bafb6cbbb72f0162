"""Enrolment: pictures in, stored eyes out, and a reason for each picture that is not used.

Each person's pictures go through these stages, and any stage may refuse a picture:

1. `submissions` gathers them from folders, videos and captures.
2. `identity` looks up whose they are, and what the site has against them.
3. `examining` reads them, and `sorting` divides them into eyes.
4. `duplicates` looks for those eyes under other names.
5. This module stores the pictures that are still pending.

Stage 3 runs on any core with no lock held. Each person is then saved in a transaction of their
own, so an interrupted run keeps all who were done, and other programs never wait long.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from edge_iris.enrollment import objections
from edge_iris.enrollment.duplicates import refuse_duplicates
from edge_iris.enrollment.examining import examine
from edge_iris.enrollment.identity import OnRecord, Records
from edge_iris.enrollment.known_eyes import KnownEyes
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome
from edge_iris.enrollment.pictures import FileChangedError, Picture, Verdict, originals, refuse
from edge_iris.enrollment.sorting import OfferedEye, shows
from edge_iris.enrollment.submissions import (
    Confirmed,
    Gathered,
    Submission,
    files_in_memory,
    files_under,
    gather,
)
from edge_iris.images.parallel import map_in_parallel
from edge_iris.protocol.messages import Side
from edge_iris.site.doors.captures import DealtWith, dealt_with, record_capture
from edge_iris.site.gallery.derive import refresh_templates
from edge_iris.site.gallery.eyes import remove_eye, store_eye
from edge_iris.site.gallery.galleries import check_strangers
from edge_iris.site.people import tombstones
from edge_iris.site.people.editing import add_person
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
    gathered = gather(site, files_in_memory(files), person, side, progress)
    return enrol(site, gathered, confirmed, progress)


def enrol(
    site: Site, gathered: Gathered, confirmed: Confirmed, progress: Progress | None = None
) -> Enrolment:
    offered = gathered.submissions
    refresh_templates(site, progress)
    everybody, records = KnownEyes(site, 2 * len(offered)), Records(site, offered, confirmed)
    enrolment = Enrolment([], gathered.skipped, gathered.unnamed, confirmed)
    looked_up = ((each, records.look_up(each)) for each in map(Submission.afresh, offered))
    examined = map_in_parallel(partial(_examined, confirmed), looked_up, few=_FEW_PEOPLE)
    for submission, known, eyes in examined:
        with site.transaction():
            everybody.catch_up()
            if records.look_up(submission) != known:
                # An earlier capture, or another program, has changed this person meanwhile.
                fresh = submission.afresh()
                submission, known, eyes = _examined(confirmed, (fresh, records.look_up(fresh)))
            refuse_duplicates(site, submission.pictures, eyes, known, everybody)
            _ask_whose(eyes, known)
            person = _save(site, submission, [eye for eye in eyes if eye.pending], known.person)
            _finish(submission.pictures)
            resembles = records.resembling[submission.person] if person and not known.person else []
            enrolment.people.append(PersonOutcome(submission, person, resembles, confirmed))
            _record_capture(site, enrolment.people[-1])
        if progress:
            progress(len(enrolment.people), len(offered))
    check_strangers(site)
    return enrolment


def forget_deleted(site: Site, outcome: PersonOutcome) -> None:
    """Brings an outcome up to date, and lets go of the pictures that the site has since deleted."""
    with site.reading():
        outcome.person = outcome.person and site.find_person(outcome.person.id)
        stored = [picture for picture in outcome.pictures if picture.stored]
        removed = tombstones.removed_files(site, [picture.sha256 for picture in stored])
    for picture in stored:
        if picture.sha256 in removed:
            picture.verdict, picture.read = Verdict.DELETED, bytes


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


def _examined(
    confirmed: Confirmed, looked_up: tuple[Submission, OnRecord]
) -> tuple[Submission, OnRecord, list[OfferedEye]]:
    """Another process works on copies, so all that refers to the pictures comes back together."""
    submission, known = looked_up
    return submission, known, examine(submission.pictures, known, confirmed)


def _ask_whose(eyes: Sequence[OfferedEye], known: OnRecord) -> None:
    pending = [picture for eye in eyes for picture in eye.pictures if picture.pending]
    if known.question and not any(shows(pending, stored) for stored in known.eyes):
        refuse(pending, known.question)


def _save(
    site: Site, submission: Submission, eyes: Sequence[OfferedEye], before: PersonRecord | None
) -> PersonRecord | None:
    if not (pictures := [picture for eye in eyes for picture in eye.pictures]):
        return before
    try:
        with site.transaction():
            person = before or add_person(site, submission.person, again=True)
            for old in (old for eye in eyes for old in eye.replaces):
                remove_eye(site, person.id, old.record)
            for eye in eyes:
                person = _store(site, person, eye)
    except FileChangedError:
        refuse(pictures, objections.CHANGED)
        return before
    for picture in pictures:
        picture.verdict = Verdict.ENROLLED
    return person


def _store(site: Site, person: PersonRecord, eye: OfferedEye) -> PersonRecord:
    assert eye.fused
    return store_eye(
        site,
        person.id,
        eye.side,
        eye.fused.to_bytes(),
        eye.pictures,
        replaces=eye.grows.record if eye.grows else None,
        change=f"enrolled {counted(len(eye.pictures), 'image')} of the {eye_label(eye.side)}",
    )


def _finish(pictures: Sequence[Picture]) -> None:
    """Gives copies their originals' verdicts, and drops the templates, which would fill memory."""
    first = originals(picture for picture in pictures if picture.objection != objections.REMOVED)
    for picture in pictures:
        if picture.pending:
            original = first[picture.sha256]
            picture.objection, picture.visible_light = original.objection, original.visible_light
            picture.verdict = Verdict.REFUSED if original.objection else Verdict.ALREADY
        picture.template = None


def _record_capture(site: Site, outcome: PersonOutcome) -> None:
    capture = outcome.submission.capture
    if capture is None or outcome.waits:
        return
    if outcome.person and outcome.any_enrolled:
        record_capture(site, capture.id, DealtWith(capture.door, outcome.person.id))
    elif not dealt_with(site, capture.id):
        record_capture(site, capture.id, DealtWith(capture.door))
