"""What a door's bundle would hold if it were exported now."""

import hashlib

from msgspec import msgpack

from edge_iris.protocol.rules import Calendar
from edge_iris.protocol.terms import Terms
from edge_iris.site.access.who_may_pass import AccessList, access_list_of
from edge_iris.site.doors.broker import broker_for
from edge_iris.site.gallery.tightened import last_check
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.vision import pipeline_version


def terms_of(site: Site, access_list: AccessList) -> Terms:
    calendar = Calendar(access_list.time_zone, access_list.holidays)
    broker, home_assistant = broker_for(site, access_list.door), site.settings.link.home_assistant
    return Terms(access_list.lockdown, calendar, broker, home_assistant)


def tightened_at(site: Site, access_list: AccessList) -> list[int]:
    """The origins of those of a door's eyes for which the threshold is tightened."""
    origins = last_check(site).origins
    return [eye for holder in access_list.people.values() for eye in holder.eyes if eye in origins]


def content_digest(site: Site, door: DoorRecord) -> bytes:
    """Changes exactly when the bundle would, apart from its serial and the captures it clears.

    A template is named by its id, which is never reused.
    """
    return site.derived(
        ("content", door.id, pipeline_version.PIPELINE_VERSION), lambda: _digest(site, door)
    )


def _digest(site: Site, door: DoorRecord) -> bytes:
    access_list = access_list_of(site, door.name)
    people = access_list.people, access_list.times
    key = site.door_key(door.name)
    terms = terms_of(site, access_list)
    content = pipeline_version.PIPELINE_VERSION, key.site_signing, key.key_id, terms, people
    return hashlib.sha256(msgpack.encode((content, tightened_at(site, access_list)))).digest()
