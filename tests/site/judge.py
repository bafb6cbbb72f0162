"""The door as the judge: a bundle is exported and installed, and the policy is shown a person."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import install_bundle, open_installed
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.policy.vocabulary import CalendarChanged
from edge_iris.protocol.keys import write_door_key
from edge_iris.site.doors.export import export_bundle
from tests.door.policy.played import Played

CONFIG = """
door = { key_file = "door.key", state_dir = "state" }
camera = { source = "files", folder = "." }
lock = { driver = "simulated" }
"""


def installed(site, door):
    folder = site.path.parent / f"door-{door}"
    if not folder.exists():
        (folder / "state").mkdir(parents=True)
        (folder / "door.toml").write_text(CONFIG)
        write_door_key(folder / "door.key", site.door_key(door))
    config = load_config(folder / "door.toml")
    (folder / "new.bundle").write_bytes(export_bundle(site, door).bundle)
    install_bundle(folder / "new.bundle", config)
    return open_installed(config)


@cache
def unlocks(person, terms, moment):
    """Whether a door under these terms lets the person in, at a moment on its own clock."""
    unix = moment.replace(tzinfo=ZoneInfo(terms.calendar.time_zone)).timestamp()
    played = Played(unix=unix, lockdown=Lockdown(from_site=terms.lockdown))
    played.then(CalendarChanged(terms.calendar))
    played.wait_for_scan()
    played.sees(person)
    return played.unlocked


def admits(site, name, *moments, door="front"):
    """Those of the moments, such as "2031-06-30 15:00" on its own clock, at which it unlocks."""
    bundle = installed(site, door)
    found = [person for person in bundle.owners if person.name == name]
    return [
        moment
        for moment in moments
        if found and unlocks(found[0], bundle.terms, datetime.fromisoformat(moment))
    ]
