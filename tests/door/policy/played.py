"""The policy with no daemon around it."""

from edge_iris.door.config import Config, Driver, LockConfig
from edge_iris.door.ipc.messages import Ready, Recognised, Rejected
from edge_iris.door.policy import step as policy
from edge_iris.door.policy.state import Door, Lockdown
from edge_iris.door.policy.vocabulary import (
    CalendarChanged,
    InputChanged,
    Moment,
    ReportEvent,
    SetAlarm,
    SetLock,
    Tick,
)
from edge_iris.protocol.rules import Calendar, Person, Rules, Schedule, WeeklySpan

CONFIG = Config(lock=LockConfig(Driver.SIMULATED, open_seconds=5))
NO_LOCKDOWN = Lockdown()
ADA = Person("ada")
MONDAY_NOON = 1_767_614_400  # 2026-01-05 12:00 UTC
OFFICE = Person("bob", Rules("UTC", (Schedule(hours=(WeeklySpan(0, 8 * 60, 18 * 60),)),)))


class Played:
    """A door with its outputs, driven by hand."""

    def __init__(self, config=CONFIG, inputs=None, lockdown=NO_LOCKDOWN, unix=None, **state):
        self.now, self.unix = 100.0, unix
        self.unlocked = self.sounding = None
        self.actions = []
        door = Door(config, **state)
        self._apply(*policy.start(door, inputs or {}, lockdown, Moment(self.now, unix)))
        self.then(CalendarChanged(Calendar()))
        self.then(Ready())

    def then(self, event):
        return self._apply(*policy.step(self.door, event, Moment(self.now, self.unix)))

    def wait(self, seconds):
        self.now += seconds
        return self.then(Tick())

    def switch(self, which, active):
        return self.then(InputChanged(which, active))

    def press(self, button):
        return self.switch(button, True) + self.switch(button, False)

    def sees(self, person):
        return self.then(Recognised(self.door.scan, person))

    def fails(self, reason="not recognised"):
        return self.then(Rejected(self.door.scan, reason))

    def wait_for_scan(self):
        started = self.now
        while self.door.scan is None:
            self.wait(0.25)
        return self.now - started

    def reports(self, *kinds):
        return [a for a in self.actions if isinstance(a, ReportEvent) and a.event in kinds]

    def _apply(self, door, actions):
        self.door = door
        self.actions += actions
        for action in actions:
            if isinstance(action, SetLock):
                self.unlocked = action.unlocked
            if isinstance(action, SetAlarm):
                self.sounding = action.on
        return actions
