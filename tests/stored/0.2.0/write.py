"""Wrote the files beside it. It runs only with release 0.2.0 of Edge Iris, commit a149328.

The files stand for what users have on their disks, so they are never written again.
"""

import json
import shutil
import subprocess
import sys
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import cv2
from edge_iris.bundle.bundle import open_bundle
from edge_iris.bundle.card import Card
from edge_iris.bundle.hours import parse_hours
from edge_iris.bundle.keys import write_door_key
from edge_iris.bundle.messages import Capture, CapturedImage
from edge_iris.bundle.rules import Schedule
from edge_iris.bundle.stick import save_capture
from edge_iris.bundle.terms import HomeAssistant
from edge_iris.site.amending import Amendment, amend_rule
from edge_iris.site.door_status import door_statuses
from edge_iris.site.exchange.export import export_bundle
from edge_iris.site.exchange.link import settings as link
from edge_iris.site.exchange.link.home_assistant import set_home_assistant
from edge_iris.site.exchange.stick import read_folder
from edge_iris.vision.fingerprint import FINGERPRINT

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.images import encode_png
from edge_iris.simulation.eyes import photograph
from edge_iris.site import (
    allowing,
    backup,
    cards,
    closures,
    doors,
    groups,
    history,
    logs,
    people,
    privacy,
)
from edge_iris.site.roster.export import export_roster
from edge_iris.site.site import Site

HERE = Path(sys.argv[1])
DOOR, STICK = HERE / "door", HERE / "stick"
EYES = {
    "ada": 1,
    "bob": 2,
    "cat": 3,
    "dan": 4,
    "eve": 5,
    "fay": 6,
    "gus": 7,
    "hal": 8,
    "ivy": 9,
    "kit": 10,
    "lou": 11,
    "mia": 13,
    "ned": 14,
    "oli": 15,
}
CONFIG = """[door]
name = "front"
key_file = "front.key"
state_dir = "state"

[camera]
source = "files"
folder = "visitors"

[lock]
driver = "simulated"
open_seconds = 0.2

[liveness]
enabled = false
"""


def jpeg(eye, shot):
    return cv2.imencode(".jpg", photograph(eye, shot), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()


def at_door(*words):
    program = [sys.executable, "-P", "-m", "edge_iris.door.cli.main"]
    subprocess.run([*program, *words, "--config", DOOR / "door.toml"], check=True)


def visit(*names):
    shutil.rmtree(DOOR / "visitors", ignore_errors=True)
    (DOOR / "visitors").mkdir()
    for name in names:
        (DOOR / "visitors" / f"{name}.jpg").write_bytes(jpeg(EYES.get(name, 99), 5))
    at_door("run")


def admitted_when(site, door):
    """For each person, a 1 or 0 for each moment, then one for a clock that is not trusted."""
    path = HERE / "probe.bundle"
    path.write_bytes(export_bundle(site, door).bundle)
    bundle = open_bundle(path, site.door_key(door), FINGERPRINT)
    holidays = bundle.terms.calendar.holidays
    path.unlink()
    return {
        person.name: "".join(
            "0" if person.rules.denial(t, holidays) else "1" for t in (*MOMENTS, None)
        )
        for person in bundle.owners
    }


START = datetime(2031, 6, 23, tzinfo=UTC)
MOMENTS = [(START + timedelta(minutes=150 * n + 7)).timestamp() for n in range(160)]

site = Site.create(HERE / "site", "correct horse battery staple", kdf_cost=4)
files = [(f"eyes/{name}/left/1.jpg", jpeg(eye, 0)) for name, eye in EYES.items()]
files += [("eyes/ada/left/2.jpg", jpeg(1, 1)), ("eyes/ada/right/1.jpg", jpeg(21, 0))]
enrol_files(site, files)
people.add_person(site, "jo")
DOOR.mkdir()
STICK.mkdir()
(DOOR / "door.toml").write_text(CONFIG)
key = doors.pair(site, "front", everyone=True, time_zone="Europe/Berlin").key
write_door_key(DOOR / "front.key", key)
doors.pair(site, "lab", time_zone="America/New_York")
doors.pair(site, "gate", time_zone="UTC")
doors.pair(site, "store", time_zone="UTC", infrared=False)

for name, joined in {
    "ada": ["Staff"],
    "bob": ["Staff", "Night"],
    "hal": ["Night"],
    "jo": ["Staff"],
}.items():
    groups.set_groups(site, name, joined)
groups.set_groups(site, "dan", ["Staff"])
groups.allow_group(site, "Staff", "lab", Schedule(hours=parse_hours("Mon-Fri 08:00-18:00")))
nights = Schedule(None, date(2031, 7, 2), parse_hours("Fri-Sat 22:00-06:00"))
groups.allow_group(site, "Night", "lab", nights)
groups.allow_group(site, "Night", "front", nights)
allowing.allow(site, "cat", "lab", Schedule(date(2031, 6, 25), date(2031, 6, 30)))
allowing.allow(site, "cat", "front", Schedule(hours=parse_hours("Tue 09:00-17:00")))
allowing.allow(site, "ivy", "lab", Schedule(date(2031, 6, 24), date(2031, 6, 28)))
allowing.set_validity(site, "ivy", date(2031, 6, 26), date(2031, 7, 4))
allowing.allow(site, "ada", "gate")
allowing.allow(site, "kit", "store")
allowing.disallow(site, "dan", "front")
# Each kind of per-door state: a limit, an extension, a lapse, and a limit on "everyone".
groups.set_groups(site, "mia", ["Staff", "Night"])
amend_rule(site, "mia", "lab", Amendment(last="2031-06-26 12:00"))
amend_rule(site, "mia", "front", Amendment(last="2031-07-06"))
groups.set_groups(site, "ned", ["Night", "Staff"])
groups.leave_group(site, "ned", "Night")
allowing.allow(site, "ned", "lab", Schedule(hours=parse_hours("Tue-Sat 12:00-20:00")))
allowing.clear_rule(site, "ned", "lab")
groups.set_groups(site, "oli", ["Guests"])
groups.allow_group(site, "Guests", "front")
amend_rule(site, "oli", "front", Amendment("2031-06-25", "2031-06-30 15:00"))
groups.leave_group(site, "oli", "Guests")
closures.add_holidays(site, date(2031, 6, 27), date(2031, 6, 28))
closures.add_holidays(site, date(2031, 7, 1))
closures.set_lockdown(site, ["store"], True)
cards.set_card(site, "ada", Card(12, 3456))
allowing.set_reflex_waived(site, "bob", True)
people.set_staff_number(site, "cat", "00417")
link.link_site(site, link.parse_broker("mqtt://127.0.0.1:1", "doors", "a broker's password"))
set_home_assistant(site, HomeAssistant(names=True))
people.record_consent(site, "ada", date(2020, 1, 2))
privacy.set_retention(site, 90)

(STICK / "front.bundle").write_bytes(export_bundle(site, "front").bundle)
at_door("install", STICK / "front.bundle")
visit("ada", "eve", "gus", "stranger")
at_door("courier", STICK)
read_folder(site, STICK)
export_bundle(site, "lab")
export_bundle(site, "gate")

people.revoke(site, "eve")
people.suspend(site, "fay")
people.withdraw_consent(site, "lou")
people.rename(site, "hal", "Hál Ørn")
privacy.erase(site, ["gus"])

# The stick is left as the door wrote it on a second visit, which the site has yet to read.
visit("kit")
left = CapturedImage("left", encode_png(photograph(12, 0)))
save_capture(DOOR / "state" / "captures", key, Capture("max", time.time(), (left,)))
at_door("courier", STICK)
shutil.rmtree(DOOR / "visitors")
(DOOR / "visitors").mkdir()
for name in ("ada", "eve", "kit"):
    (DOOR / "visitors" / f"{name}.jpg").write_bytes(jpeg(EYES[name], 5))

(HERE / "roster.csv").write_bytes(export_roster(site))
with (HERE / "site.backup").open("wb") as file:
    backup.write_backup(site, file)
record = {
    "people": {p.name: privacy.summary(site, p) for p in site.people()},
    "doors": {
        s.door.name: [s.state, [[left.name, left.why] for left in s.may_still_admit]]
        for s in door_statuses(site)
    },
    "log": [[e.door, e.event, e.person, e.reason] for e in logs.audit_log(site)[0]],
    "history": [change.text for change in history.history(site)[0]],
}
site.close()
shutil.copytree(HERE / "site", HERE / "probe")
with Site.open(HERE / "probe", "correct horse battery staple") as probe:
    record["moments"] = MOMENTS
    record["admitted"] = {door.name: admitted_when(probe, door.name) for door in probe.doors()}
shutil.rmtree(HERE / "probe")
(HERE / "record.json").write_text(json.dumps(record, default=str) + "\n")
