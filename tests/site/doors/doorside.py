"""A site's door as it is fitted, which judges what the site says of it."""

import shutil
import time
from itertools import count

from edge_iris.door import audit
from edge_iris.door.events import Event
from edge_iris.door.exchange.installed import open_installed
from edge_iris.door.exchange.stick import StickOutcome, serve_stick
from edge_iris.protocol.keys import write_door_key
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.doors.status import door_status
from edge_iris.site.doors.stick import read_folder
from tests.door.paired import PairedDoor


class Doorside:
    def __init__(self, folder, key):
        self._door, self._numbers = PairedDoor(folder), count()
        self._door.configure(door={"name": key.door})
        self.config, self.config_file = self._door.config, self._door.config_file
        self.problems = []
        self.give(key)

    def configure(self, **sections):
        self._door.configure(**sections)
        self.config = self._door.config

    def give(self, key):
        write_door_key(self.config.door.key_file, key)

    def new_sd_card(self, key):
        shutil.rmtree(self.config.door.state_dir, ignore_errors=True)
        self.give(key)

    def stick(self, site=None):
        """A new stick, with a bundle if `site` is to export one."""
        stick = self._door.folder / f"stick {next(self._numbers)}"
        stick.mkdir()
        if site:
            export_to_file(site, "front", stick / "front.bundle")
        return stick

    def plug(self, stick=None, config=""):
        stick, outcome = stick or self.stick(), StickOutcome()
        serve_stick(stick, self.config, config, outcome)
        self.problems = outcome.problems
        return stick

    def update(self, site):
        """The whole round: export, carry it over, and read the stick."""
        read_folder(site, stick := self.plug(self.stick(site)))
        return stick

    def admits(self, at=None):
        owners = open_installed(self.config).owners
        return {person.name for person in owners if not person.rules.denial(at or time.time())}

    def log(self, *kinds, room=100):
        events = [Event(kind, 0.0, None, "why", None, time.time(), True) for kind in kinds]
        audit.append(self.config.log_file, events, room)


def standing(site):
    """The door's state, whom it may still admit, and the site's doubt."""
    status = door_status(site, "front")
    return status.state, {left.name for left in status.may_still_admit}, status.doubt
