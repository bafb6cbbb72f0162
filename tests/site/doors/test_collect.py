import random
import time

from edge_iris.door import audit
from edge_iris.door.exchange.outgoing import log_news, waiting_captures
from edge_iris.enrollment.enrol import enrol_files
from edge_iris.protocol.link.dialogue import LogMark
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.stick import save_capture
from edge_iris.site.doors.collect import collect
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.logs.reading import audit_log
from tests.site.samples import png


def logged(site):
    return [(entry.event, entry.count) for entry in reversed(audit_log(site)[0])]


def test_a_loss_is_a_gap_until_an_older_stick_fills_it(site, front):
    front.log(*["unlocked"] * 4)
    older = front.plug()
    front.log(*["unlocked"] * 9, room=10)
    read = read_folder(site, front.plug())
    assert "3 log entries" in read.warnings[0]
    assert logged(site) == [("gap", 1)] + [("unlocked", 1)] * 10
    read_folder(site, older)
    assert logged(site) == [("unlocked", 1)] * 13


def test_repeats_grow_one_entry_and_an_older_stick_does_not_shrink_it(site, front):
    sticks = []
    for _ in range(3):
        front.log("denied", "denied")
        sticks.append(front.plug())
    for number in (0, 2, 1):
        read_folder(site, sticks[number])
    assert logged(site) == [("denied", 6)]


def test_a_log_sent_in_parts_arrives_whole_and_once_in_any_order(site, front):
    chance, mark, parts = random.Random(1), LogMark(), []
    for size in (1, 1, 3, 2500, 1, 1, 1, 5, 1, 1):
        front.log(*chance.choices(["denied", "fault", "unlocked"], k=size), room=10_000)
        while news := log_news(front.config, mark):
            part, mark = news
            parts.append(("part", part))
    assert len(parts[-1][1]) < 300
    collect(site, chance.sample(parts * 2, 2 * len(parts)))
    at_door = audit.read_log(front.config.log_file)
    assert logged(site) == [(entry.event, entry.count) for entry in at_door]

    front.config.log_file.unlink()
    front.log("alarm")
    assert collect(site, [("part", log_news(front.config, mark)[0])]).alarms == 1


def test_the_door_keeps_a_capture_until_the_site_has_dealt_with_it(site, front):
    capture = Capture("cy", time.time(), (CapturedImage("left", png(3)),))
    save_capture(front.config.captures_dir, site.door_key("front"), capture)
    stick = front.update(site)
    front.update(site)
    assert len(waiting_captures(front.config)) == 1
    [name] = read_folder(site, stick).captures
    enrol_files(site, [(name, (stick / name).read_bytes())])
    assert read_folder(site, stick).captures == []
    front.update(site)
    assert (waiting_captures(front.config), front.admits()) == ([], {"ada", "bob", "cy"})
