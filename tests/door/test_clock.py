import os
import time

import pytest

from edge_iris.door import clock
from edge_iris.door.clock import ClockWatch, confirm_clock, judge_clock

YEAR = 365 * 86_400
NTP_STAMP = "run/systemd/timesync/synchronized"
RTC = "sys/class/rtc/rtc0/since_epoch"
BOOT_ID = "proc/sys/kernel/random/boot_id"


def put(path, text=""):
    (clock.SYSTEM / path).parent.mkdir(parents=True, exist_ok=True)
    (clock.SYSTEM / path).write_text(text, encoding="ascii")
    return clock.SYSTEM / path


def test_a_clock_with_no_source_is_not_trusted_and_the_remedy_is_named(door, jump_clock):
    trust = judge_clock(door.config)
    assert not trust.trusted
    assert "edge-iris-door clock --confirm" in trust.reason


def test_ntp_is_trusted_until_the_clock_falls_behind_its_last_answer(door, jump_clock):
    os.utime(put(NTP_STAMP), (0, time.time() - 7 * 86_400))
    assert judge_clock(door.config) == clock.Trust(True, "set by NTP")
    jump_clock(-YEAR)
    assert not judge_clock(door.config).trusted


@pytest.mark.parametrize(
    ("reading", "trusted"),
    [(lambda: int(time.time()), True), (lambda: 42, False), (lambda: "", False)],
    ids=["kept time", "no battery", "unreadable"],
)
def test_a_battery_clock_counts_only_if_it_kept_the_time(door, jump_clock, reading, trusted):
    put(RTC, f"{reading()}\n")
    assert judge_clock(door.config).trusted == trusted


def test_a_clock_that_reads_1970_is_not_trusted_whoever_vouches_for_it(door, jump_clock):
    exported_at = time.time()
    jump_clock(60 - exported_at)
    put(RTC, "60")
    confirm_clock(door.config)
    assert "earlier than the bundle" in judge_clock(door.config, exported_at).reason


@pytest.mark.parametrize("lapse", ["reboot", "jump"])
def test_a_persons_word_lapses(door, jump_clock, lapse):
    put(BOOT_ID, "first")
    confirm_clock(door.config)
    assert judge_clock(door.config) == clock.Trust(True, "confirmed by a person")
    put(BOOT_ID, "second") if lapse == "reboot" else jump_clock(3600)
    assert not judge_clock(door.config).trusted


def test_a_jump_is_distrusted_before_the_watch_has_looked_again(door, jump_clock):
    confirm_clock(door.config)
    watch = ClockWatch(door.config, print)
    assert watch.trusted_time() == pytest.approx(time.time(), abs=60)
    jump_clock(3600)
    assert watch.trusted_time() is None
