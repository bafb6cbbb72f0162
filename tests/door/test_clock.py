import os
import time

import pytest

from edge_iris.door import clock
from edge_iris.door.clock import BundleTimes, ClockWatch, confirm_clock, judge_clock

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
    bundle = BundleTimes(exported_at=time.time(), installed_at=60)
    jump_clock(60 - time.time())
    put(RTC, "60")
    confirm_clock(door.config)
    assert "earlier than the bundle" in judge_clock(door.config, bundle).reason


@pytest.mark.parametrize("witness", ["nobody", "NTP", "a person"])
def test_a_battery_clock_alone_does_not_outweigh_the_bundles_export(door, jump_clock, witness):
    bundle = BundleTimes(exported_at=time.time() + YEAR, installed_at=time.time())
    put(RTC, f"{int(time.time())}\n")
    if witness == "NTP":
        put(NTP_STAMP)
    elif witness == "a person":
        confirm_clock(door.config)
    trust = judge_clock(door.config, bundle)
    assert trust.trusted == (witness != "nobody")
    assert ("earlier than the bundle's export" in trust.reason) == (witness != "NTP")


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
