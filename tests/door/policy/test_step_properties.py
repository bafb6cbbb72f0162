"""Whatever happens in whatever order, judged by an observer who sees only the door's outside."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.state import ScannerLent, SetLock, StartScan
from tests.door.policy.test_step import ADA, MONDAY_NOON, OFFICE, Played

OPEN_SECONDS = 5.01
LONGEST_SCAN_SECONDS = 14
FILES = tuple(f"{number}.png" for number in range(6))


class Observer(RuleBasedStateMachine):
    @initialize(
        files=st.booleans(), inputs=st.fixed_dictionaries(dict.fromkeys(Input, st.booleans()))
    )
    def start(self, files, inputs):
        self.files, self.inputs = files, inputs
        self.played = Played(visitors=FILES if files else None, inputs=inputs)
        self.may_be_open_until = 0
        self.asked, self.asked_at, self.awaited = 1, self.played.now, True

    def saw(self, actions, entitled=0):
        """`entitled` is how long this event may unlock the door for; if at all, it must."""
        assert (SetLock(True) in actions) == bool(entitled)
        if entitled:
            self.may_be_open_until = max(self.may_be_open_until, self.played.now + entitled)
            self.awaited = False
        for action in actions:
            if isinstance(action, StartScan):
                assert action.scan > self.asked
                assert not self.played.unlocked
                self.asked, self.asked_at, self.awaited = action.scan, self.played.now, True

    def answered(self, age):
        """Whether an answer to the scan so many back is one that the door still waits for."""
        fresh = self.files or self.played.now < self.asked_at + LONGEST_SCAN_SECONDS
        counts = age == 0 and self.awaited and fresh
        self.awaited = self.awaited and not counts
        return counts

    @rule(seconds=st.sampled_from([0.02, 0.6, 2, 6, 15, 31, 400]))
    def time_passes(self, seconds):
        self.saw(self.played.wait(seconds))

    @rule(unix=st.sampled_from([None, 0, MONDAY_NOON, MONDAY_NOON + 12 * 3600]))
    def clock_jumps(self, unix):
        self.played.unix = unix

    @rule(person=st.sampled_from([ADA, OFFICE]), age=st.sampled_from([0, 0, 1, -1]))
    def recognised(self, person, age):
        granted = self.answered(age) and (person is ADA or self.played.unix == MONDAY_NOON)
        self.saw(self.played.then(Recognised(self.asked - age, person)), granted * OPEN_SECONDS)

    @rule(age=st.sampled_from([0, 0, 1]), reason=st.sampled_from(["not live", "blurred", None]))
    def not_recognised(self, age, reason):
        self.answered(age)
        scan = self.asked - age
        self.saw(self.played.then(Rejected(scan, reason) if reason else Nobody(scan)))

    @rule(event=st.sampled_from([Ready(), Ready(), Lost("scanner", "killed"), ScannerLent()]))
    def scanner_comes_or_goes(self, event):
        self.awaited = self.awaited and event == Ready()
        self.saw(self.played.then(event))

    @rule(switch=st.sampled_from(Input))
    def switch_moves(self, switch):
        active = self.inputs[switch] = not self.inputs[switch]
        pressed = active and switch in (Input.EXIT_BUTTON, Input.KEYPAD)
        self.saw(self.played.switch(switch, active), pressed * OPEN_SECONDS)

    @rule(seconds=st.sampled_from([None, 1, 100]))
    def administrator_unlocks(self, seconds):
        self.saw(self.played.then(UnlockRequest(seconds, "sam")), seconds or OPEN_SECONDS)

    @rule()
    def administrator_locks(self):
        self.may_be_open_until = 0
        self.saw(self.played.then(LockRequest("sam")))

    @invariant()
    def the_lock_is_open_only_for_as_long_as_someone_was_entitled(self):
        assert not self.played.unlocked or self.played.now < self.may_be_open_until

    @invariant()
    def the_log_tells_the_state_of_the_lock(self):
        last = self.played.reports("locked", "unlocked")[-1]
        assert (last.event == "unlocked") == self.played.unlocked

    @invariant()
    def the_alarm_sounds_exactly_while_the_log_says_so(self):
        raised, cleared = self.played.reports("alarm"), self.played.reports("alarm cleared")
        assert bool(self.played.sounding) == (len(raised) > len(cleared))
        assert self.played.sounding or not self.inputs[Input.TAMPER]

    @invariant()
    def each_file_has_one_outcome_in_order(self):
        images = [report.image for report in self.played.reports("denied", "unlocked")]
        images = tuple(filter(None, images))
        assert images == FILES[: len(images)]


TestObserver = Observer.TestCase
TestObserver.settings = settings(
    max_examples=150,
    stateful_step_count=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
