"""Whether the time of day can be believed. A Pi that has lost power makes one up."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.stored import StoredFileError, load_stored
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.messages import EARLIEST_TIME, PAST_SLACK_SECONDS

SYSTEM = Path("/")
CONFIRMATION_VERSION = 1
JUMP_SECONDS = 2.0
TOLERANCE_SECONDS = 120.0
DRIFT = 2e-4  # Between two cheap crystals, in seconds a second.
LOOK_SECONDS = 1.0

REMEDY = (
    "Connect the door to a time server, fit a clock battery, or set the time and then run: "
    "edge-iris-door clock --confirm"
)
_EARLY = "it reads more than a day earlier than the bundle's export"
_EARLY_REMEDY = (
    "If the PC's clock was wrong, correct it, and run sync or export a new bundle. Otherwise set "
    "the door's time and run: edge-iris-door clock --confirm"
)


@dataclass(frozen=True, slots=True)
class Trust:
    trusted: bool
    reason: str


@dataclass(frozen=True, slots=True)
class BundleTimes:
    """When the door's bundle was exported, by the PC's clock, and installed, by the door's."""

    exported_at: float = 0.0
    installed_at: float = 0.0


_NO_BUNDLE = BundleTimes()


class _Confirmation(msgspec.Struct):
    version: int
    boot: str
    offset: float


def judge_clock(config: Config, bundle: BundleTimes = _NO_BUNDLE) -> Trust:
    """If the clock reads earlier than the bundle's export, it or the PC's clock is wrong.

    NTP or a person settles which. A battery clock does not, since it keeps a wrong time too.
    """
    now = time.time()
    latest = now + PAST_SLACK_SECONDS
    if latest < max(EARLIEST_TIME, min(bundle.exported_at, bundle.installed_at)):
        return Trust(False, f"the clock reads earlier than the bundle's arrival. {REMEDY}")
    if _set_by_ntp(now):
        return Trust(True, "set by NTP")
    before_export = latest < bundle.exported_at
    if not before_export and _agrees_with_battery_clock(now):
        return Trust(True, "kept by a battery clock")
    try:
        if _confirmed(config):
            return Trust(True, "confirmed by a person" + f", though {_EARLY}" * before_export)
    except StoredFileError as error:
        return Trust(False, f"its confirmation cannot be used. {error} {REMEDY}")
    if before_export:
        return Trust(False, f"{_EARLY}. {_EARLY_REMEDY}")
    return Trust(
        False, f"since boot the time has not come from NTP, a battery clock or a person. {REMEDY}"
    )


def confirm_clock(config: Config) -> None:
    """Records that a person says the clock is right. That holds until a reboot or a jump."""
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    config.run_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    confirmation = _Confirmation(CONFIRMATION_VERSION, _boot(), _offset())
    write_atomically(_confirmation_file(config), msgspec.json.encode(confirmation))


class ClockWatch:
    """Judges the clock on a thread of its own, since a battery clock sits on a slow bus."""

    def __init__(
        self,
        config: Config,
        report: Callable[[str], None],
        bundle_times: Callable[[], BundleTimes] = BundleTimes,
    ) -> None:
        self._bundle_times = bundle_times
        self._config, self._report = config, report
        self._judged = (_offset(), judge_clock(config, bundle_times()))

    @property
    def trust(self) -> Trust:
        return self._judged[1]

    def trusted_time(self) -> float | None:
        """Never waits. After a jump there is no trusted time until the clock is judged again."""
        offset, trust = self._judged
        now = time.time()
        steady = abs(now - time.monotonic() - offset) < JUMP_SECONDS
        return now if trust.trusted and steady else None

    def watch(self, stop: threading.Event) -> None:
        while not stop.wait(LOOK_SECONDS):
            offset_before, trust_before = self._judged
            offset, trust = self._judged = (
                _offset(),
                judge_clock(self._config, self._bundle_times()),
            )
            if abs(offset - offset_before) >= JUMP_SECONDS:
                self._report(f"jumped by {offset - offset_before:+.0f} s")
            if trust != trust_before:
                self._report(describe(trust))


def describe(trust: Trust) -> str:
    return f"{'trusted' if trust.trusted else 'not trusted'}: {trust.reason}"


def _offset() -> float:
    """This changes only at a reboot, or when the clock is set."""
    return time.time() - time.monotonic()


def _set_by_ntp(now: float) -> bool:
    # systemd-timesyncd touches this file at each answer, and /run is emptied at boot.
    try:
        answered = (SYSTEM / "run/systemd/timesync/synchronized").stat().st_mtime
    except OSError:
        return False
    return now > answered - TOLERANCE_SECONDS


def _agrees_with_battery_clock(now: float) -> bool:
    # A battery clock that lost power cannot be read, or starts from 1970 or 2000. The system clock
    # carries on from the last time that it saved, so the two then disagree.
    tolerance = TOLERANCE_SECONDS + DRIFT * time.monotonic()
    for reading in SYSTEM.glob("sys/class/rtc/*/since_epoch"):
        with suppress(OSError, ValueError):
            if abs(int(reading.read_bytes()) - now) < tolerance:
                return True
    return False


def _confirmed(config: Config) -> bool:
    if (given := load_stored(_confirmation_file(config), _Confirmation)) is None:
        return False
    same_boot = (given.version, given.boot) == (CONFIRMATION_VERSION, _boot())
    return same_boot and abs(given.offset - _offset()) < JUMP_SECONDS


def _confirmation_file(config: Config) -> Path:
    return config.run_dir / "clock.json"


def _boot() -> str:
    try:
        return (SYSTEM / "proc/sys/kernel/random/boot_id").read_text(encoding="ascii")
    except OSError:
        return ""  # Not Linux: a reboot still shows in the offset.
