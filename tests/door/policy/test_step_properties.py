"""Whatever happens in whatever order, judged by an observer who sees only the door's outside.

The observer's rules are the manual's table of precedence.
"""

from datetime import date

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from msgspec.structs import replace

from edge_iris.door.config import OpenHoursConfig, SecondFactorConfig
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.policy.vocabulary import (
    BundleChanged,
    CalendarChanged,
    ReportEvent,
    ScannerLent,
    StartScan,
)
from edge_iris.protocol.rules import Calendar
from tests.door.policy.played import ADA, CONFIG, MONDAY_NOON, OFFICE, Played

OPEN_SECONDS = 5.01
LONGEST_SCAN_SECONDS = 14
HELD_OPEN_SECONDS = 30
FACTOR_SECONDS = 10
MONDAY_NIGHT = MONDAY_NOON + 11 * 3600
WORKDAY, HOLIDAY = Calendar(), Calendar("UTC", (date(2026, 1, 5),))
rarely = st.sampled_from([False, False, False, True])


class Observer(RuleBasedStateMachine):
    @initialize(
        paced=st.booleans(),
        bolt=st.booleans(),
        two_factors=st.booleans(),
        hours=st.sampled_from([None, "always at once", "after the first person"]),
        broken=st.sampled_from([False] * 7 + [True]),
        inputs=st.fixed_dictionaries(dict.fromkeys(Input, rarely)),
    )
    def start(self, paced, bolt, two_factors, hours, broken, inputs):
        self.paced, self.bolt, self.two_factors, self.hours = paced, bolt, two_factors, hours
        self.broken, self.inputs = broken, inputs
        config = replace(
            CONFIG,
            lock=replace(CONFIG.lock, bolt=bolt),
            second_factor=SecondFactorConfig(two_factors),
            open_hours=OpenHoursConfig(hours and "Mon 08:00-18:00", hours != "always at once"),
        )
        self.played = Played(config, inputs, unix=MONDAY_NOON, paced=paced, config_broken=broken)
        self.lockdown, self.calendar, self.serial = False, WORKDAY, None
        self.came_in = self.cancelled = self.lock_undated = False
        self.granted_until = self.held_until = 0
        self.factor, self.factor_until, self.answers = None, 0, 0
        self.bolt_back_since = self.played.now if self.played.unlocked else None
        self.stood_open = self.played.unlocked
        self.asked, self.asked_at, self.awaited = 1, self.played.now, True

    @property
    def closed(self):
        return self.lockdown or self.broken

    @property
    def standing_open(self):
        in_hours = self.hours and self.played.unix == MONDAY_NOON and self.calendar == WORKDAY
        begun = self.came_in or self.hours == "always at once"
        return bool(in_hours and begun and not self.closed and not self.cancelled)

    def saw(self, actions, entitled=0):
        """`entitled` is how long this event may unlock the door for; if at all, it must."""
        now, reports = self.played.now, [a for a in actions if isinstance(a, ReportEvent)]
        unlocks = {r.reason for r in reports if r.event == "unlocked"}
        assert bool(unlocks - {"fire input", "open hours"}) == bool(entitled)
        if entitled:
            assert self.played.unlocked
            self.granted_until = max(self.granted_until, now + entitled)
            self.awaited = False
        stands = self.inputs[Input.FIRE] or self.standing_open or now < self.held_until
        if not self.played.unlocked or not self.inputs[Input.DOOR_CONTACT]:
            self.bolt_back_since = None
        elif self.bolt_back_since is None or stands or self.stood_open:
            self.bolt_back_since = now
        self.stood_open = stands
        for action in actions:
            if isinstance(action, StartScan):
                assert action.scan > self.asked
                self.asked, self.asked_at, self.awaited = action.scan, now, True

    def answered(self, age):
        """Whether an answer to the scan so many back is one that the door still waits for."""
        fresh = not self.paced or self.played.now < self.asked_at + LONGEST_SCAN_SECONDS
        counts = age == 0 and self.awaited and fresh
        self.awaited = self.awaited and not counts
        return counts

    def earns_entry(self, credential):
        """`credential` is a person or the keypad."""
        given = {credential, self.factor if self.played.now < self.factor_until else None} - {None}
        complete = Input.KEYPAD in given and len(given) == 2
        if complete:
            self.factor = None
        working = self.played.unix == MONDAY_NOON and self.calendar != HOLIDAY
        if self.closed or (OFFICE in given and not working):
            return False
        if self.two_factors and not complete:
            self.factor, self.factor_until = credential, self.played.now + FACTOR_SECONDS
            return False
        self.came_in |= bool(self.calendar) and self.played.unix in (MONDAY_NOON, MONDAY_NIGHT)
        return True

    @rule(seconds=st.sampled_from([0.02, 0.6, 2, 6, 15, 31, 400]))
    def time_passes(self, seconds):
        self.saw(self.played.wait(seconds))

    @rule(unix=st.sampled_from([None, MONDAY_NOON, MONDAY_NOON, MONDAY_NIGHT]))
    def clock_jumps(self, unix):
        self.played.unix = unix
        if unix and self.lock_undated:
            self.cancelled, self.lock_undated = unix == MONDAY_NOON, False
        self.saw(self.played.wait(0))

    @rule(calendar=st.sampled_from([WORKDAY, WORKDAY, HOLIDAY, None]))
    def bundle_changes(self, calendar):
        self.calendar = calendar
        self.saw(self.played.then(CalendarChanged(calendar, self.serial)))

    @rule()
    def another_bundle_is_installed_and_loaded(self):
        if self.factor is not Input.KEYPAD:
            self.factor = None
        self.serial = serial = (self.serial or 0) + 1
        actions = self.played.then(BundleChanged(serial))
        self.saw(actions + self.played.then(CalendarChanged(self.calendar, serial)))

    @rule(site=rarely, door=rarely)
    def lockdown_changes(self, site, door):
        begins, self.lockdown = (site or door) and not self.lockdown, site or door
        self.saw(self.played.then(Lockdown(site, door)))
        if begins:
            self.granted_until, self.held_until, self.factor, self.came_in = 0, 0, None, False
            assert self.played.unlocked == self.inputs[Input.FIRE]

    @rule(person=st.sampled_from([ADA, OFFICE]), age=st.sampled_from([0, 0, 0, 1, -1]))
    def recognised(self, person, age):
        counts = self.answered(age)
        self.answers += counts
        granted = counts and self.earns_entry(person)
        self.saw(self.played.then(Recognised(self.asked - age, person)), granted * OPEN_SECONDS)

    @rule(age=st.sampled_from([0, 0, 1]), reason=st.sampled_from(["not live", "blurred", None]))
    def not_recognised(self, age, reason):
        self.answers += self.answered(age) and bool(reason)
        scan = self.asked - age
        self.saw(self.played.then(Rejected(scan, reason, ADA) if reason else Nobody(scan)))

    @rule(event=st.sampled_from([Ready(), Ready(), Lost("scanner", "killed"), ScannerLent()]))
    def scanner_comes_or_goes(self, event):
        self.awaited = self.awaited and event == Ready()
        self.saw(self.played.then(event))

    @rule(switch=st.sampled_from([*Input, Input.KEYPAD, Input.DOOR_CONTACT]))
    def switch_moves(self, switch):
        active = self.inputs[switch] = not self.inputs[switch]
        opens = switch is Input.EXIT_BUTTON or (
            active and switch is Input.KEYPAD and self.earns_entry(switch)
        )
        self.saw(self.played.switch(switch, active), (active and opens) * OPEN_SECONDS)

    @rule(seconds=st.sampled_from([None, 1, 100]))
    def administrator_unlocks(self, seconds):
        entitled = 0 if self.closed else seconds or OPEN_SECONDS
        if entitled and seconds:
            self.held_until = self.played.now + seconds + 2 * OPEN_SECONDS
        self.saw(self.played.then(UnlockRequest(seconds, "sam")), entitled)

    @rule()
    def administrator_locks(self):
        self.granted_until = self.held_until = 0
        self.cancelled, self.lock_undated = self.played.unix == MONDAY_NOON, not self.played.unix
        self.saw(self.played.then(LockRequest("sam")))

    @invariant()
    def fire_and_open_hours_always_release(self):
        assert self.played.unlocked or not (self.inputs[Input.FIRE] or self.standing_open)

    @invariant()
    def the_lock_is_open_only_for_a_cause(self):
        now, since = self.played.now, self.bolt_back_since
        bolt_waits = self.bolt and since is not None and now - since < HELD_OPEN_SECONDS
        causes = (self.inputs[Input.FIRE], self.standing_open, now < self.granted_until, bolt_waits)
        assert not self.played.unlocked or any(causes)

    @invariant()
    def a_bolt_meets_an_open_door_only_with_an_alarm_or_in_lockdown(self):
        last = self.played.reports("locked", "unlocked", "door opened", "door closed")[-1]
        if self.bolt and self.inputs[Input.DOOR_CONTACT] and last.event == "locked":
            alarmed = ReportEvent("alarm", "held open") in self.played.actions
            assert alarmed or last.reason in ("start", "lockdown", "fire input ended")

    @invariant()
    def the_log_tells_the_state_of_the_lock(self):
        last = self.played.reports("locked", "unlocked")[-1]
        assert (last.event == "unlocked") == self.played.unlocked

    @invariant()
    def the_alarm_sounds_exactly_while_the_log_says_so(self):
        raised, cleared = self.played.reports("alarm"), self.played.reports("alarm cleared")
        assert bool(self.played.sounding) == (len(raised) > len(cleared))
        assert self.played.sounding or not (self.inputs[Input.TAMPER] or self.inputs[Input.FIRE])

    @invariant()
    def each_attempt_has_one_outcome(self):
        outcomes = sum(report.ends_attempt for report in self.played.reports("denied", "unlocked"))
        waiting = self.factor in (ADA, OFFICE) and self.played.now < self.factor_until
        assert outcomes == self.answers - waiting


TestObserver = Observer.TestCase
TestObserver.settings = settings(
    max_examples=200,
    stateful_step_count=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
