"""Whose a submission is, and which of its pictures the site must not take, whatever they show."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from edge_iris.enrollment import objections
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture
from edge_iris.enrollment.submissions import Submission
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import name_key
from edge_iris.site.doors.captures import dealt_with
from edge_iris.site.gallery.eyes import StoredImage, images_of, stored_template
from edge_iris.site.people import tombstones
from edge_iris.site.records import EyeRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site

MAX_PICTURES_A_PERSON = 500  # In one run. Sorting them can compare each with each.


class Confirmed(TypedDict, total=False):
    """What enrolment does only when it is asked to."""

    again: bool  # Bring back an erased person.
    other_eye: bool  # Take an eye that matches nothing of the person's as their other one.
    replace: bool  # Put the pictures in the place of their eye's stored images.


@dataclass(frozen=True, slots=True)
class Job:
    """All that planning needs of the site. Pictures go by their place in the submission.

    `digests` are SHA-256, and empty for a file that cannot be read. `refused` holds the stored
    template of each eye that no longer passes.
    """

    submission: Submission
    confirmed: Confirmed
    digests: list[bytes]
    person: PersonRecord | None
    stored: dict[EyeRecord, list[StoredImage]]
    refused: dict[EyeRecord, bytes]
    barred: dict[int, Objection]


class JobMaker:
    """Makes the jobs of one run."""

    def __init__(self, site: Site, submissions: Sequence[Submission], confirmed: Confirmed) -> None:
        self._site, self._confirmed = site, confirmed
        self._renamed: dict[str, list[int]] = defaultdict(list)
        for person in site.people():
            for name in person.former_names:
                self._renamed[name_key(name)].append(person.id)
        self._erased: Objection | None = objections.ERASED
        if confirmed.get("again"):
            # Consent is each person's own, and a stick holds everyone who was ever captured.
            jobs = (self.of(submission) for submission in submissions)
            back = {
                name_key(j.submission.person) for j in jobs if self._erased in j.barred.values()
            }
            self._erased = objections.SEVERAL_ERASED if len(back) > 1 else None

    def of(self, submission: Submission, digests: list[bytes] | None = None) -> Job:
        site, pictures = self._site, submission.pictures
        if len(pictures) > MAX_PICTURES_A_PERSON:
            everything = range(len(pictures))
            barred = dict.fromkeys(everything, objections.too_many(MAX_PICTURES_A_PERSON))
            return Job(submission, self._confirmed, [], None, {}, {}, barred)
        digests = digests or [_digest(picture) for picture in pictures]
        with site.reading():
            meant = self._meant(submission, digests)
            person = meant[0] if len(meant) == 1 else None
            stored = {eye: images_of(site, person.id, eye) for eye in person.eyes} if person else {}
            refused = {e: stored_template(site, p, e) for p in meant for e in stored if e.problem}
            held = {image.record.sha256 for images in stored.values() for image in images}
            whole = self._bar(submission, digests, meant, vouched=not held.isdisjoint(digests))
            barred = {
                n: objection
                for n, digest in enumerate(digests)
                if digest not in held or self._confirmed.get("replace")
                if (objection := whole or self._file_bar(pictures[n], digest, person))
            }
        return Job(submission, self._confirmed, digests, person, stored, refused, barred)

    def _meant(self, submission: Submission, digests: list[bytes]) -> list[PersonRecord]:
        """A name can pass to someone else, so what the site knows of the files comes first."""
        site = self._site
        meant = site.meant_by(submission.person)
        if submission.named:
            return meant
        before = submission.capture and dealt_with(site, submission.capture.id)
        if before and (person := site.find_person(before.person or 0)):
            return [person]
        renamed = map(site.find_person, self._renamed.get(name_key(submission.person), ()))
        others = [person for person in renamed if person and person not in meant]
        if others or len(meant) > 1:
            removed_from = {tombstones.removed_from(site, digest) for digest in digests}
            for person in (*others, *meant):
                held = {image.record.sha256 for image in images_of(site, person.id)}
                if person.id in removed_from or not held.isdisjoint(digests):
                    return [person]
        return meant

    def _bar(
        self,
        submission: Submission,
        digests: list[bytes],
        meant: list[PersonRecord],
        vouched: bool,
    ) -> Objection | None:
        """`vouched` says that one of the pictures is stored for the person who is meant."""
        site = self._site
        before = dealt_with(site, submission.capture.id) if submission.capture else None
        if self._erased and not vouched:
            names = (submission.person, *submission.claims)
            if (
                any(tombstones.was_erased(site, name) for name in names if not site.meant_by(name))
                or any(tombstones.erased_with(site, digest) for digest in digests)
                or (before and before.person and not site.find_person(before.person))
            ):
                return self._erased
        if before and before.discarded and not submission.named:
            return objections.DISCARDED
        if len(meant) > 1:
            return objections.ambiguous([site.label(person) for person in meant])
        claimed = (site.meant_by(name) for name in submission.claims)
        for person in (*meant, *(found[0] for found in claimed if len(found) == 1)):
            if person.consent_withdrawn_on:
                return objections.withdrawn(site.label(person))
        return None

    def _file_bar(
        self, picture: Picture, digest: bytes, person: PersonRecord | None
    ) -> Objection | None:
        site = self._site
        if self._erased and tombstones.erased_with(site, digest):
            return self._erased
        former = tombstones.removed_from(site, digest)
        if former is None or picture.chosen_alone or self._confirmed.get("replace"):
            return None
        # A file that was removed for being someone else's must still be good for them.
        owner = site.find_person(former)
        misfiled = owner and owner != person and owner.status == PersonStatus.ACTIVE
        return None if misfiled else objections.REMOVED


def _digest(picture: Picture) -> bytes:
    try:
        return hashlib.sha256(picture.read()).digest()
    except EdgeIrisError:
        return b""
