"""Works out whose pictures these are, and what the site's records have against enrolling them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_iris.enrollment import objections
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture
from edge_iris.enrollment.submissions import Confirmed, Submission
from edge_iris.protocol.names import name_key
from edge_iris.site.doors.captures import dealt_with
from edge_iris.site.gallery.stored_eye import StoredEye, stored_eyes
from edge_iris.site.people import tombstones
from edge_iris.site.people.search import near_spellings, resembling, ways_to_write
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site

MAX_PICTURES_A_PERSON = 500  # In one run. Sorting them can compare each with each.

# Such as 417, #417, E-00417 or "Ann Lee (E417)".
_STAFF_NUMBER = re.compile(r"#?\d[\d ./-]*|[A-Za-z]{0,4}[ ./_-]?\d{3}[\w./-]*|.+ \(\w*\d{2}\w*\)")


@dataclass(frozen=True, slots=True)
class OnRecord:
    """What the site holds that bears on one submission.

    The `question` must be answered before any eye is stored, unless the pictures also show an eye
    that the person has already.
    """

    person: PersonRecord | None = None
    eyes: list[StoredEye] = field(default_factory=list)
    barred: dict[tuple[str, bytes], Objection] = field(default_factory=dict)  # By path and SHA-256.
    question: Objection | None = None

    @property
    def files(self) -> set[bytes]:
        return {sha256 for eye in self.eyes for sha256 in eye.files}

    def objection_to(self, picture: Picture) -> Objection | None:
        return self.barred.get((picture.path, picture.sha256))


class Records:
    """Looks up the submissions of one run. What needs a pass over everybody is done once."""

    def __init__(self, site: Site, submissions: Sequence[Submission], confirmed: Confirmed) -> None:
        self._site, self._confirmed = site, confirmed
        self.resembling = {each.person: resembling(site, each.person) for each in submissions}
        self._renamed: dict[str, list[int]] = defaultdict(list)
        self._kept_out: dict[str, int] = {}
        people = site.people()
        for person in people:
            for name in person.former_names:
                self._renamed[name_key(name)].append(person.id)
            if person.status != PersonStatus.ACTIVE:
                for name in (person.name, *person.former_names):
                    self._kept_out |= dict.fromkeys(ways_to_write(name), person.id)
        self._has_staff_numbers = any(person.staff_number for person in people)
        self._names_are_numbers = not people or any(_STAFF_NUMBER.fullmatch(p.name) for p in people)
        self._erased: Objection | None = objections.ERASED
        if confirmed.get("again"):
            # Each person must consent for themselves, and a stick holds everyone ever captured.
            back = {
                name_key(each.person)
                for each in submissions
                if (known := self.look_up(each.afresh())).question == objections.LIKE_ONE_ERASED
                or objections.ERASED in known.barred.values()
            }
            self._erased = objections.SEVERAL_ERASED if len(back) > 1 else None

    def look_up(self, submission: Submission) -> OnRecord:
        site, pictures = self._site, submission.pictures
        if len(pictures) > MAX_PICTURES_A_PERSON:
            too_many = objections.too_many(MAX_PICTURES_A_PERSON)
            return OnRecord(barred={(each.path, each.sha256): too_many for each in pictures})
        files = {picture.sha256 for picture in pictures}
        with site.reading():
            removed = tombstones.removed_files(site, files)
            erased = tombstones.erased_files(site, files) if self._erased else set()
            meant = self._meant(submission, files, removed)
            person = meant[0] if len(meant) == 1 else None
            eyes = stored_eyes(site, person) if person else []
            held = files.intersection(sha256 for eye in eyes for sha256 in eye.files)
            to_all = self._objection_to_all(submission, meant, bool(erased), vouched=bool(held))
            barred = {
                (picture.path, picture.sha256): objection
                for picture in pictures
                if picture.sha256 not in held or self._confirmed.get("replace")
                if (
                    objection := to_all or self._objection_to_file(picture, person, erased, removed)
                )
            }
            name = submission.person
            question = self._if_namesake(name, person) if person else self._if_new(submission)
        return OnRecord(person, eyes, barred, None if held else question)

    def _meant(
        self, submission: Submission, files: set[bytes], removed: dict[bytes, int]
    ) -> list[PersonRecord]:
        """A name can pass to someone else, so what the site knows of the files comes first."""
        site = self._site
        if submission.person_id:
            return [site.person(submission.person_id)]
        meant = site.meant_by(submission.person)
        if submission.named:
            return meant
        before = submission.capture and dealt_with(site, submission.capture.id)
        if before and (person := site.find_person(before.person or 0)):
            return [person]
        renamed = map(site.find_person, self._renamed.get(name_key(submission.person), ()))
        others = [person for person in renamed if person and person not in meant]
        if others or len(meant) > 1:
            for person in (*others, *meant):
                holds_one = any(not files.isdisjoint(e.files) for e in stored_eyes(site, person))
                if holds_one or person.id in removed.values():
                    return [person]
        return meant

    def _objection_to_all(
        self,
        submission: Submission,
        meant: list[PersonRecord],
        has_erased_file: bool,
        vouched: bool,
    ) -> Objection | None:
        """`vouched` says that one of the files is stored for the person who is meant."""
        site = self._site
        before = dealt_with(site, submission.capture.id) if submission.capture else None
        if self._erased and not vouched:
            names = (submission.person, *submission.claims)
            if (
                any(tombstones.was_erased(site, name) for name in names if not site.meant_by(name))
                or any(tombstones.only_name_kept(site, person) for person in meant)
                or has_erased_file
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

    def _objection_to_file(
        self,
        picture: Picture,
        person: PersonRecord | None,
        erased: set[bytes],
        removed: dict[bytes, int],
    ) -> Objection | None:
        site = self._site
        former = removed.get(picture.sha256)
        if picture.sha256 in erased:
            return self._erased
        if former is None or picture.chosen_alone or self._confirmed.get("replace"):
            return None
        # A file that was removed because it was someone else's can still be enrolled for them.
        owner = site.find_person(former)
        misfiled = owner and owner != person and owner.status == PersonStatus.ACTIVE
        return None if misfiled else objections.REMOVED

    def _if_new(self, submission: Submission) -> Objection | None:
        """A new record for someone who was kept out would let them in again."""
        site, name = self._site, submission.person
        if self._confirmed.get("new_person"):
            return None
        for spelling in near_spellings(name):
            if person := site.find_person(self._kept_out.get(spelling, 0)):
                return objections.like_one_kept_out(site.label(person), person.status)
        if self._erased and tombstones.like_an_erased_name(site, name):
            return objections.LIKE_ONE_ERASED
        if submission.named:
            names_someone = self._names_are_numbers and not self._has_staff_numbers
        else:
            names_someone = self._names_are_numbers or not self._has_staff_numbers
        if _STAFF_NUMBER.fullmatch(name) and not names_someone:
            return objections.unknown_staff_number(name)
        return None

    def _if_namesake(self, name: str, person: PersonRecord) -> Objection | None:
        """A name alone does not say that these are not a departed namesake's pictures."""
        site = self._site
        if name_key(name) != name_key(person.name) or person.status != PersonStatus.ACTIVE:
            return None
        unmistakably = person.staff_number or f"id:{person.id}"
        if tombstones.erased_under(site, name) and not tombstones.came_back(site, person):
            return objections.shared_name("an erased person", unmistakably)
        for other in self.resembling[name]:
            if other.id != person.id and other.status != PersonStatus.ACTIVE:
                whose = f'"{site.label(other)}", who is {other.status}'
                return objections.shared_name(whose, unmistakably)
        return None
