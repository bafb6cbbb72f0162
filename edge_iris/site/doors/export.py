"""Exporting a door's bundle, and the gallery of the whole site that `identify` uses."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.atomic import atomic_writer, write_durably
from edge_iris.protocol.bundle import BUNDLE_SUFFIX, pack_bundle
from edge_iris.protocol.header import Lineage
from edge_iris.protocol.stick import READABLE
from edge_iris.site.access.rules import recognisable
from edge_iris.site.access.who_may_pass import AccessList, access_list_of
from edge_iris.site.doors.captures import dealt_with_at
from edge_iris.site.doors.card_numbers import missing_cards
from edge_iris.site.doors.content import content_digest, terms_of, tightened_at
from edge_iris.site.doors.copies import lineage_of, next_serial, require_confirmed
from edge_iris.site.doors.holdings import record_export
from edge_iris.site.doors.pairing import visible_light_warning
from edge_iris.site.doors.status import DoorStatus, door_status
from edge_iris.site.doors.timeline import note_export
from edge_iris.site.gallery.derive import refresh_templates
from edge_iris.site.gallery.eyes import refused_eyes_warning
from edge_iris.site.gallery.galleries import (
    check_strangers,
    current_check,
    gallery_of,
    tightened_records,
)
from edge_iris.site.gallery.tightened import StrangersCheck, last_check, tightening_warning
from edge_iris.site.history import note_traffic
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import OvertakenError, Progress, Site
from edge_iris.vision import pipeline_version
from edge_iris.vision.search import Gallery


@dataclass(frozen=True, slots=True)
class Export:
    """`warnings` tell why the door may not admit those whom the bundle holds."""

    bundle: bytes
    serial: int
    lineage: Lineage
    eyes: int
    status: DoorStatus
    warnings: list[tuple[str, Remedy | None]]


@dataclass(frozen=True, slots=True)
class _BundleInputs:
    """What a bundle is made from, all read at one moment."""

    door: DoorRecord
    lineage: Lineage
    content: bytes
    check: StrangersCheck
    access_list: AccessList
    people: list[PersonRecord]
    pack: Callable[..., bytes]


def export_bundle(
    site: Site,
    name: str,
    progress: Progress | None = None,
    deliver: Callable[[bytes], None] | None = None,
) -> Export:
    """The export is recorded only if `deliver`, which gets the bundle, returns."""
    require_confirmed(site)
    site.door(name)
    refresh_templates(site, progress)

    def export() -> Export:
        now = time.time()
        plan = _plan(site, name)
        serial = next_serial(plan.door, now)
        bundle = _pack(site, plan, serial, now, progress)
        with site.transaction():
            door = _unchanged_door(site, plan)
            record_export(site, door, serial, plan.access_list)
            note_export(site, door, serial, now)
            site.save_traffic(
                replace(door, serial=serial, exported_at=now, exported_content=plan.content)
            )
            people = len(plan.access_list.people)
            note_traffic(site, f'exported bundle {serial} for "{door.name}" ({people:,} in it)')
            if deliver:
                deliver(bundle)
            return _described(site, plan, bundle)

    return site.with_retry(export)


def export_again(site: Site, name: str) -> Export | None:
    """The door's last bundle under the same serial, or None if it needs a new one.

    With this, the link can send a bundle without outdating a stick that carries the same one.
    """
    require_confirmed(site)

    def export() -> Export | None:
        if door_status(site, name).needs_export:
            return None
        plan = _plan(site, name)
        bundle = _pack(site, plan, plan.door.serial, plan.door.exported_at or 0.0, None)
        with site.reading():
            is_last = _unchanged_door(site, plan).exported_content == plan.content
            return _described(site, plan, bundle) if is_last else None

    return site.with_retry(export)


def export_to_file(site: Site, name: str, path: Path, progress: Progress | None = None) -> Export:
    """The file gets its name only once the site has recorded the export."""
    with atomic_writer(path, READABLE) as file:
        return export_bundle(site, name, progress, partial(write_durably, file))


def export_all(
    site: Site, folder: Path, progress: Progress | None = None
) -> Iterator[tuple[Path, Export]]:
    """Write every door's bundle into `folder`, which is made if the folder above it exists."""
    require_confirmed(site)
    if not site.doors():
        raise EdgeIrisError("There are no doors.", Remedy(Step.PAIR_DOOR))
    if folder.is_file():
        raise EdgeIrisError(f"{folder} is a file. Give the stick's folder or drive.")
    if not folder.parent.is_dir():
        raise EdgeIrisError(f"There is no folder at {folder.parent}. Check that the stick is in.")
    folder.mkdir(exist_ok=True)
    for door in site.doors():
        path = folder / f"{door.name}{BUNDLE_SUFFIX}"
        yield path, export_to_file(site, door.name, path, progress)


def site_gallery(site: Site, progress: Progress | None = None) -> tuple[Gallery, list[str]]:
    """The eyes of everybody who is neither revoked nor suspended, and the name behind each."""
    refresh_templates(site, progress)
    with site.transaction():
        people = recognisable(site)
        return gallery_of(site, people), [p.name for p in people for _ in p.usable_eyes]


def _plan(site: Site, name: str) -> _BundleInputs:
    check_strangers(site)  # The long part is done first, so that the transaction stays short.
    with site.transaction():
        check, door, access_list = current_check(site), site.door(name), access_list_of(site, name)
        lineage = lineage_of(site, door)
        return _BundleInputs(
            door=door,
            lineage=lineage,
            content=content_digest(site, door),
            check=check,
            access_list=access_list,
            people=[person for person in site.people() if person.id in access_list.people],
            pack=partial(
                pack_bundle,
                site.settings.keys,
                site.door_key(name),
                pipeline_version=pipeline_version.PIPELINE_VERSION,
                tightened_eyes=len(tightened_at(site, access_list)),
                terms=terms_of(site, access_list),
                dealt_with=frozenset(dealt_with_at(site, door.id)),
                former_keys=site.settings.former_keys,
                lineage=lineage,
            ),
        )


def _pack(
    site: Site, plan: _BundleInputs, serial: int, at: float, progress: Progress | None
) -> bytes:
    gallery = tightened_records(site, plan.people, plan.check, progress).view("u1").data
    access_list, owners = plan.access_list, []
    for person in plan.people:
        owners += [access_list.person(person.id)] * len(access_list.people[person.id].eyes)
    return plan.pack(serial=serial, exported_at=at, owners=owners, gallery=gallery)


def _unchanged_door(site: Site, plan: _BundleInputs) -> DoorRecord:
    require_confirmed(site)
    door = site.door(plan.access_list.door)
    now = door.serial, door.taken_over_through, content_digest(site, door), last_check(site)
    if now != (plan.door.serial, plan.door.taken_over_through, plan.content, plan.check):
        raise OvertakenError
    return door


def _described(site: Site, plan: _BundleInputs, bundle: bytes) -> Export:
    name = plan.door.name
    status, access_list = door_status(site, name), access_list_of(site, name)
    warnings = _warnings(site, status)
    warnings += [(tightening_warning(site), None)] if tightened_at(site, access_list) else []
    eyes = sum(len(holder.eyes) for holder in access_list.people.values())
    return Export(bundle, status.door.serial, plan.lineage, eyes, status, warnings)


def _warnings(site: Site, status: DoorStatus) -> list[tuple[str, Remedy | None]]:
    name = status.door.name
    texts = (
        refused_eyes_warning(site),
        visible_light_warning(site, status.visible_light, name),
        missing_cards(site, name),
    )
    for_key = [caution for caution in status.cautions if caution[1].step == Step.WRITE_KEY]
    return [*for_key, *((text, None) for text in texts if text)]
