"""Logs and captures come back whole and once."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import closing

from edge_iris.door import audit
from edge_iris.door.events import Event
from edge_iris.door.exchange.outgoing import waiting_captures
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.stick import save_capture
from edge_iris.site.doors import inbox
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.history import history
from edge_iris.site.link.session import SiteLink
from edge_iris.site.logs.reading import LogFollower
from tests.door.running import PATIENCE_SECONDS, wait_until
from tests.link.rig import PC_COMMAND, LinkInThread, logged, logs_agree
from tests.site.samples import capture


def test_a_log_arrives_once_by_link_stick_and_two_programs_together(
    site, other_program, broker, front, started, run
):
    started(LinkInThread(front)).wait_for_broker()
    chance = random.Random(1)
    with SiteLink(site), SiteLink(other_program):
        for size in (1, 3, 2500, 1, 1, 5, 1):
            front.log(*chance.choices(["denied", "fault", "unlocked"], k=size), room=10_000)
            if size == 5:
                read_folder(site, front.plug())
            wait_until(lambda: logs_agree(site, front))
    assert sum("log entries" in change.text for change in history(site)[0]) <= 1

    front.log("denied", room=10_000)
    run("sync site")
    front.log("denied", room=10_000)  # This makes an entry grow that the site has.
    run("sync site")
    assert logs_agree(site, front)


def test_the_longest_entries_fit_and_dropped_ones_are_a_gap(site, broker, front, started, run):
    text = "\N{EYE}" * 500
    events = [Event("alarm", 0.0, text, text, text, time.time(), True)] * 310
    audit.append(front.config.log_file, events, 300)
    started(LinkInThread(front)).wait_for_broker()
    ran = run("sync site --wait 60")
    assert "Collected 300 log entries, with 300 alarms." in ran.out
    assert "Lost: 10 log entries" in ran.err
    assert [event for event, _ in logged(site)] == ["gap"] + ["alarm"] * 300


def test_a_log_put_back_from_a_copy_is_not_taken_for_sent(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    front.log("unlocked")
    copy = front.config.log_file.read_bytes()
    front.log(*["locked"] * 200, room=1000)
    run("sync site --wait 60")
    front.config.log_file.write_bytes(copy)
    front.log("alarm")
    run("sync site --wait 60")
    assert [event for event, _ in logged(site)].count("alarm") == 1


def test_a_capture_waits_at_the_site_until_it_is_enrolled(site, broker, front, started, run):
    save_capture(front.config.captures_dir, site.door_key("front"), capture("cy", left=3))
    started(LinkInThread(front)).wait_for_broker()
    for _ in range(2):
        said = run("sync site --wait 60").out
        assert "Captures wait of cy, for: edge-iris enroll site site/captures" in said
    [waiting], [at_door] = inbox.waiting(site), waiting_captures(front.config)
    assert waiting.path.read_bytes() == at_door.read_bytes()

    run("enroll site site/captures")
    assert not list(inbox.folder(site).iterdir())
    assert "Captures" not in run("sync site --wait 60").out
    assert (front.admits(), waiting_captures(front.config)) == ({"ada", "bob", "cy"}, [])


def test_a_damaged_capture_holds_up_nothing(site, broker, front, started, run):
    key, folder = site.door_key("front"), front.config.captures_dir
    damaged = save_capture(folder, key, capture("dan", left=4, at=1))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    save_capture(folder, key, capture("cy", left=3, at=2))
    started(LinkInThread(front)).wait_for_broker()
    assert "A capture at this door was altered or is cut short." in run("sync site --wait 60").out
    assert [each.person for each in inbox.waiting(site)] == ["cy"]


def test_erasing_someone_takes_their_waiting_capture_from_site_and_door(
    site, broker, front, started, run
):
    for name in ("Bob", "cy"):
        taken = Capture(name, 0.0, (CapturedImage("left", os.urandom(300_000)),))
        save_capture(front.config.captures_dir, site.door_key("front"), taken)
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    run("erase site bob --yes")
    assert [each.person for each in inbox.waiting(site)] == ["cy"]
    assert len(list(inbox.folder(site).iterdir())) == len(waiting_captures(front.config)) == 1


def test_a_follower_gets_each_entry_once_even_across_an_erasure(site, front, run):
    follower = LogFollower(site, events=["unlocked"])
    entry = Event("unlocked", 0.0, "bob", "", None, time.time(), True, 2)
    audit.append(front.config.log_file, [entry], 100)
    front.log("locked")
    read_folder(site, front.plug())
    assert [each.person for each in follower.news()] == ["bob"]
    run("erase site bob --yes")
    read_folder(site, front.plug())
    assert follower.news() == []


def test_log_follow_shows_entries_as_they_come(site, broker, front, started, run, tmp_path):
    front.log("unlocked")
    read_folder(site, front.plug())
    out, err = tmp_path / "out", tmp_path / "err"
    with out.open("w") as stdout, err.open("w") as stderr:
        following = subprocess.Popen(
            [*PC_COMMAND, "log", "site", "--follow", "--json"],
            stdout=stdout,
            stderr=stderr,
            # A test run in the background ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        with closing(LinkInThread(front)):
            wait_until(lambda: '"front": online' in err.read_text(), err.read_text)
            front.log("alarm")
            wait_until(lambda: "alarm" in out.read_text())
        following.send_signal(signal.SIGINT)
        assert following.wait(PATIENCE_SECONDS) == 0
    finally:
        following.kill()
    lines = out.read_text().splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["unlocked", "alarm"]
