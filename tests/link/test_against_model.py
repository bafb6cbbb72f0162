"""Random life with copies of a site, a broker that stops or forgets, and wrong clocks.

The commands, the broker and the door's link are real, and the door's bundle is the judge.
For a longer search: EDGE_IRIS_MODEL_RUNS=50 pytest tests/link/test_against_model.py
"""

import importlib
import os
import random
import shutil
import sys
import time
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from edge_iris.door.exchange import installed
from edge_iris.errors import EdgeIrisError
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.link import line
from edge_iris.site.site import Site
from edge_iris.site.store import exported
from tests.door.running import wait_until
from tests.link.rig import LinkInThread
from tests.site.samples import PASSPHRASE

STEPS = 25
CLOCK_ERRORS = (0, 0, 3 * 3600, -3 * 3600, 366 * 86_400, -366 * 86_400)
UNSETTLED = {"out of date", "loss unconfirmed", "in doubt"}


@dataclass
class Copy:
    """What a copy's administrator has asked for, and which other bundles they agreed to replace."""

    name: str
    active: set = field(default_factory=lambda: {"ada", "bob"})
    lockdown: bool = False
    replaces: set = field(default_factory=set)
    replaces_up_to: float = 0  # A takeover of a door that was not heard can only go by the clock.

    @property
    def admits(self):
        return set() if self.lockdown else self.active

    def open(self, folder):
        return Site.open(folder / self.name, PASSPHRASE)


class World:
    def __init__(self, seed, folder, broker, front, run, monkeypatch):
        self.random, self.folder, self.broker = random.Random(seed), folder, broker
        self.front, self.run = front, run
        self.copies, self.link, self.broker_up = [Copy("site")], None, True
        self.clock_error, self.installs = 0, []
        self._give_the_pc_its_own_clock(monkeypatch)
        self._record_installs(monkeypatch)
        monkeypatch.setattr(line, "_FIRST_ANSWER_SECONDS", 0.5)

    def _give_the_pc_its_own_clock(self, monkeypatch):
        importlib.import_module("edge_iris.site.link.delivery")  # Commands import it late.
        clock = SimpleNamespace(**vars(time) | {"time": lambda: time.time() + self.clock_error})
        for name, module in list(sys.modules.items()):
            if name.startswith("edge_iris.site") and getattr(module, "time", None) is time:
                monkeypatch.setattr(module, "time", clock)

    def _record_installs(self, monkeypatch):
        swap_in = installed._swap_in

        def recorded(header, path, config):
            self.installs.append((installed.lowest_serial(config), header.serial))
            swap_in(header, path, config)

        monkeypatch.setattr(installed, "_swap_in", recorded)

    def close(self):
        if self.link:
            self.link.close()

    def door_admits(self):
        return set() if installed.signed_header(self.front.config).lockdown else self.front.admits()

    def exports_of(self, copy):
        with copy.open(self.folder) as site:
            return set(exported.serials_after(site.database, site.door("front").id, 0, 10**6))

    def is_stopped(self, copy):
        with copy.open(self.folder) as site:
            return needs_confirmation(site)

    def step(self):
        steps = [self.change] * 4 + [self.duplicate, self.carry_a_stick, self.take_over]
        steps += [self.switch_door, self.upset_broker, self.set_clock, self.check_status]
        step, copy = self.random.choice(steps), self.random.choice(self.copies)
        step(copy)
        self.the_door_never_went_backwards()

    def the_door_never_went_backwards(self):
        while self.installs:
            held, new = self.installs.pop()
            authors = [copy for copy in self.copies if new in self.exports_of(copy)]
            assert any(
                held in self.exports_of(copy) | copy.replaces or held <= copy.replaces_up_to
                for copy in authors
            )

    def change(self, copy):
        person = self.random.choice(["ada", "bob", None])
        if person:
            command = f"{'suspend' if person in copy.active else 'resume'} {copy.name} {person}"
            copy.active ^= {person}
        else:
            command = f"lockdown {copy.name} {'--off' * copy.lockdown}"
            copy.lockdown = not copy.lockdown
        if "Confirmed by: front" in self.run(command).out:
            assert self.door_admits() == copy.admits

    def duplicate(self, copy):
        twin = deepcopy(copy)
        twin.name = f"copy{len(self.copies)}"
        shutil.copytree(self.folder / copy.name, self.folder / twin.name)
        self.copies.append(twin)

    def carry_a_stick(self, copy):
        stopped = self.is_stopped(copy)
        with copy.open(self.folder) as site:
            stick = None
            with suppress(EdgeIrisError):
                stick = self.front.stick(site)
        assert (stick is None) == stopped
        stick = self.front.plug(stick)
        if self.random.random() < 0.5:
            self.run(f"collect {copy.name} '{stick}'")

    def take_over(self, copy):
        self.run(f"confirm {copy.name} --yes")
        copy.replaces = copy.replaces.union(*map(self.exports_of, self.copies))
        copy.replaces_up_to = max(copy.replaces_up_to, 1000 * (time.time() + self.clock_error))

    def switch_door(self, _=None):
        self.close()
        self.link = None if self.link else LinkInThread(self.front)

    def upset_broker(self, _=None):
        if not self.broker_up:
            self.broker.start()
            self.broker_up = True
        elif self.random.random() < 0.5:
            self.broker.forget()
        else:
            self.broker.close()
            self.broker_up = False

    def set_clock(self, _):
        self.clock_error = self.random.choice(CLOCK_ERRORS)

    def check_status(self, copy):
        """A copy that has heard the door and has no warning must be right."""
        kinds = {each["kind"] for each in self.run(f"status {copy.name} --json").json}
        if not kinds & (UNSETTLED | {"silent", "broker"}):
            assert self.door_admits() <= copy.admits

    def settle(self, copy):
        """Whatever has happened, any one copy gets the door, with a takeover if it needs one."""
        if not self.broker_up:
            self.upset_broker()
        if not self.link:
            self.switch_door()
        wait_until(lambda: "online" in self.run(f"status {copy.name}").out)
        if self.is_stopped(copy):
            self.take_over(copy)
        self.run(f"sync {copy.name} --wait 60")
        assert self.door_admits() == copy.admits
        self.the_door_never_went_backwards()


@pytest.mark.parametrize("seed", range(int(os.environ.get("EDGE_IRIS_MODEL_RUNS", 2))))
def test_the_door_follows_one_copy(seed, broker, front, run, tmp_path, monkeypatch):
    with closing(World(seed, tmp_path, broker, front, run, monkeypatch)) as world:
        world.settle(world.copies[0])
        world.duplicate(world.copies[0])
        for _ in range(STEPS):
            world.step()
        world.settle(world.random.choice(world.copies))
