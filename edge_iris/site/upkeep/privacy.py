"""Erasure, the retention rule, and handing someone what is held about them."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.rules import DoorRules, access_of, rules_of_doors
from edge_iris.site.access.schedules import describe_limits, describe_own_rule, written
from edge_iris.site.access.validity import validity_of
from edge_iris.site.doors import holdings, inbox
from edge_iris.site.gallery import eyes
from edge_iris.site.history import history
from edge_iris.site.logs import intake, reading
from edge_iris.site.people import editing, tombstones
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site, Who
from edge_iris.site.store import history as history_rows
from edge_iris.site.store.eyes import delete_eye

MAX_RETENTION_DAYS = 36_500
SUBJECT_EXPORT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Due:
    person: PersonRecord
    why: str
    since: date


def erase(site: Site, people: Iterable[Who], *, keep_name: bool = False) -> list[PersonRecord]:
    """Destroy people's images, templates, names and history. Returns who they were.

    What stays is a keyed hash of each name and file, by which enrolment knows an old folder.
    With `keep_name`, each stays as a revoked person without eyes, whom the log and history name.
    Backups and bundles made earlier are beyond the site's reach.
    """
    with site.transaction():
        records = list({person.id: person for person in map(site.person, people)}.values())
        for person in records:
            images = eyes.images_of(site, person.id)
            tombstones.mark_erased_files(site, person.id, (image.record.sha256 for image in images))
            for eye in person.eyes:
                delete_eye(site.database, eye.id)
            (_keep_name if keep_name else _remove_name)(site, person)
        inbox.discard_those_of(site, records)
        holdings.forget(site, {person.id for person in records})
        (site.replace_keys_of if keep_name else site.drop_people)(records)
        return records


def _keep_name(site: Site, person: PersonRecord) -> None:
    without_eyes = replace(editing.revoke(site, person.id), eyes=())
    site.save_person(without_eyes, "images and templates erased, and the name kept")
    tombstones.mark_name_kept(site, person)


def _remove_name(site: Site, person: PersonRecord) -> None:
    tombstones.mark_erased(site, person)
    intake.remove_name(site, person)
    history_rows.delete_of(site.database, person.id)
    site.note(f"erased person number {person.id}")


def set_retention(site: Site, days: int | None) -> None:
    """How long people are kept once their access has ended. None sets no limit."""
    if days is not None and not 0 <= days <= MAX_RETENTION_DAYS:
        raise EdgeIrisError(f"Retention must be from 0 to {MAX_RETENTION_DAYS:,} days.")
    with site.transaction():
        if days != site.settings.retention_days:
            site.save_settings(replace(site.settings, retention_days=days))
            site.note(
                "removed the retention rule" if days is None else f"set retention to {days} days"
            )


def due_for_erasure(site: Site, today: date | None = None) -> list[Due]:
    """Longest overdue first. Nobody is ever erased unasked."""
    day = today or date.today()
    with site.reading():
        return site.derived(("due", day), lambda: _due(site, day))


def export_person(site: Site, who: Who) -> bytes:
    """A zip file, not encrypted: person.json, the images as they came, and the templates."""
    buffer = io.BytesIO()
    with site.transaction(), zipfile.ZipFile(buffer, "w") as archive:
        person, images = site.person(who), []
        for image in eyes.images_of(site, person.id):
            record = image.record
            name = (
                f"images/{image.side or 'eye'}-{record.id}{PurePosixPath(record.file_name).suffix}"
            )
            archive.writestr(name, eyes.image_file(site, record.id))
            if image.template:
                archive.writestr(f"templates/image-{record.id}.bin", image.template)
            images.append(
                {"file": name, "original_name": record.file_name, "added_on": record.added_on}
            )
        for eye, fused in zip(person.usable_eyes, eyes.fused_templates(site, person), strict=True):
            archive.writestr(f"templates/{eye.side or 'eye'}-{eye.id}.bin", fused)
        captures = []
        for number, waiting in enumerate(inbox.those_of(site, [person]), 1):
            for place, picture in enumerate(inbox.content(site, waiting).images, 1):
                name = f"captures/{number}-{picture.side}-{place}.png"
                archive.writestr(name, picture.png)
                captures.append({"file": name, "door": waiting.door})
        held = {
            "version": SUBJECT_EXPORT_VERSION,
            **summary(site, person),
            "images": images,
            "waiting_captures": captures,
            "history": [
                {"time": datetime.fromtimestamp(change.time, UTC), "change": change.text}
                for change in history(site, person=person.id)[0]
            ],
            "door_log": reading.audit_log(site, person=person.id)[0],
        }
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(held)))
        site.note("exported what is held about them", person.id)
    return buffer.getvalue()


def summary(site: Site, person: PersonRecord) -> dict[str, object]:
    """A person's record in plain terms, ready for JSON."""
    validity = validity_of(site, person)
    return {
        "name": person.name,
        "id": person.id,
        "staff_number": person.staff_number,
        "card": str(person.card) if person.card else None,
        "former_names": person.former_names,
        "status": person.status,
        "standing": validity.word,
        "open_doors": [access.door for access in validity.doors],
        "added_on": person.added_on,
        "revoked_on": person.revoked_on,
        "consent_on": person.consent_on,
        "consent_withdrawn_on": person.consent_withdrawn_on,
        "first_day": person.first_day,
        "last_day": person.last_day,
        "valid_from": written(person.dates.first) or None,
        "valid_until": written(person.dates.last) or None,
        "reflex_waived": person.reflex_waived,
        "groups": person.groups,
        "doors": [
            {"door": a.door, "when": list(map(describe_limits, a.schedules)), "through": a.through}
            for a in access_of(site, person.id)
        ],
        "own_rules": {door: describe_own_rule(rule) for door, rule in person.own_rules.items()},
        "barred_from": person.barred,
        "eyes": [
            {
                "side": eye.side,
                "images": eye.images,
                "enough": eye.enough,
                "visible_light": eye.visible_light,
                "problem": eye.problem or None,
            }
            for eye in person.eyes
        ],
    }


def _due(site: Site, today: date) -> list[Due]:
    days, due = site.settings.retention_days, []
    all_rules = rules_of_doors(site)
    for person in site.people():
        if tombstones.only_name_kept(site, person):
            continue
        if person.consent_withdrawn_on:
            due.append(Due(person, "consent withdrawn", person.consent_withdrawn_on))
        elif days is not None and (ended := _end_of_access(person, all_rules)):
            passed = (today - ended.since).days
            # The last day of validity is still a day of access.
            if passed > days or (passed == days and person.status == PersonStatus.REVOKED):
                due.append(ended)
    return sorted(due, key=lambda each: (each.since, each.person.name))


def _end_of_access(person: PersonRecord, all_rules: Iterable[DoorRules]) -> Due | None:
    if person.revoked_on:
        return Due(person, "revoked", person.revoked_on)
    doors = [access for door_rules in all_rules if (access := door_rules.access(person))]
    ends = [schedule.last_day for access in doors for schedule in access.schedules]
    if not ends:
        return Due(person, "no door", person.changed_on)
    if None in ends:
        return None
    return Due(person, "access expired", max(end for end in ends if end))
