"""Galleries out of the site: a door's bundle, and everybody's for `identify`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.bundle.bundle import pack_bundle
from edge_iris.bundle.rules import Person, Rules
from edge_iris.enrollment.derive import refresh_templates, stale_eyes
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access import admitted, recognisable
from edge_iris.site.backup import needs_confirmation
from edge_iris.site.door_status import DoorStatus, content_digest, door_status
from edge_iris.site.eyes import fused_templates
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Progress, Site
from edge_iris.vision import fingerprint
from edge_iris.vision.search import Gallery
from edge_iris.vision.template import EnrolledEye


@dataclass(frozen=True, slots=True)
class Export:
    """`status` tells how many people the bundle holds, and whose pictures are in visible light."""

    bundle: bytes
    serial: int
    eyes: int
    status: DoorStatus


def export_bundle(site: Site, name: str, progress: Progress | None = None) -> Export:
    if needs_confirmation(site):
        raise EdgeIrisError(
            "This site was restored from a backup, which may predate a revocation. Check and "
            "confirm who may enter before the first export: edge-iris confirm SITE"
        )
    site.door(name)
    refresh_templates(site, progress)
    with site.transaction():
        door, people, now = site.door(name), admitted(site, name), time.time()
        # Counting alone would repeat serials after a restore; the clock alone can be set back.
        serial = max(door.serial + 1, int(now * 1000))
        gallery = _gallery(site, [person for person, _ in people], progress)
        owners = [
            Person(person.name, Rules(door.time_zone, access.schedules))
            for person, access in people
            for _ in person.usable_eyes
        ]
        bundle = pack_bundle(
            site.settings.keys,
            site.door_key(name),
            serial=serial,
            fingerprint=fingerprint.FINGERPRINT,
            owners=owners,
            gallery=gallery.to_bytes(),
            exported_at=now,
        )
        site.database.run_many(
            "INSERT INTO exported VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (door, person, name_tag) DO UPDATE SET serial = excluded.serial",
            [(door.id, p.id, site.name_tag(p.name), now, serial) for p, _ in people],
        )
        content = content_digest(door, people)
        site.save_door(replace(door, serial=serial, exported_at=now, exported_content=content))
        site.note(f'exported bundle {serial} for "{door.name}" ({len(people):,} in it)')
        return Export(bundle, serial, len(owners), door_status(site, name))


def site_gallery(site: Site, progress: Progress | None = None) -> tuple[Gallery, list[str]]:
    """The eyes of everybody who is neither revoked nor suspended, and the name behind each."""
    refresh_templates(site, progress)
    with site.reading():
        people = recognisable(site)
        return _gallery(site, people), [p.name for p in people for _ in p.usable_eyes]


def _gallery(
    site: Site, people: Sequence[PersonRecord], progress: Progress | None = None
) -> Gallery:
    if stale_eyes(site):
        raise EdgeIrisError("Another version of Edge Iris is using this site. Close it, and retry.")
    eyes = []
    for done, person in enumerate(people, 1):
        eyes += [EnrolledEye.from_bytes(data) for data in fused_templates(site, person)]
        if progress:
            progress(done, len(people))
    return Gallery.of(eyes)
