"""Wrote the files beside it. It runs only with the first release of Edge Iris, commit bf3a906.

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
from edge_iris.enrollment.collect import collect_stick
from edge_iris.enrollment.door_status import door_statuses
from edge_iris.enrollment.enroll import enroll_files
from edge_iris.enrollment.export import export_bundle
from edge_iris.enrollment.schedules import parse_hours
from edge_iris.enrollment.site import Site

from edge_iris.enrollment import access, audit, backup, doors, groups, history, people, privacy
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.bundle import open_bundle
from edge_iris.protocol.keys import write_door_key
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.rules import Schedule
from edge_iris.protocol.stick import save_capture
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.pipeline_version import PIPELINE_VERSION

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
    program = [sys.executable, "-P", "-m", "edge_iris.door.cli"]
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
    owners = open_bundle(path, site.door_key(door), PIPELINE_VERSION).owners
    path.unlink()
    return {
        person.name: "".join("0" if person.rules.denial(t) else "1" for t in (*MOMENTS, None))
        for person in owners
    }


START = datetime(2031, 6, 23, tzinfo=UTC)
MOMENTS = [(START + timedelta(minutes=150 * n + 7)).timestamp() for n in range(160)]

site = Site.create(HERE / "site", "correct horse battery staple", kdf_cost=4)
files = [(f"eyes/{name}/left/1.jpg", jpeg(eye, 0)) for name, eye in EYES.items()]
files += [("eyes/ada/left/2.jpg", jpeg(1, 1)), ("eyes/ada/right/1.jpg", jpeg(21, 0))]
enroll_files(site, files)
people.add_person(site, "jo")
DOOR.mkdir()
STICK.mkdir()
(DOOR / "door.toml").write_text(CONFIG)
key = doors.pair(site, "front", everyone=True, time_zone="Europe/Berlin")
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
access.allow_group(site, "Staff", "lab", Schedule(hours=parse_hours("Mon-Fri 08:00-18:00")))
nights = Schedule(None, date(2031, 7, 2), parse_hours("Fri-Sat 22:00-06:00"))
access.allow_group(site, "Night", "lab", nights)
access.allow_group(site, "Night", "front", nights)
access.allow(site, "cat", "lab", Schedule(date(2031, 6, 25), date(2031, 6, 30)))
access.allow(site, "cat", "front", Schedule(hours=parse_hours("Tue 09:00-17:00")))
access.allow(site, "ivy", "lab", Schedule(date(2031, 6, 24), date(2031, 6, 28)))
access.set_validity(site, "ivy", date(2031, 6, 26), date(2031, 7, 4))
access.allow(site, "ada", "gate")
access.allow(site, "kit", "store")
access.disallow(site, "dan", "front")
people.record_consent(site, "ada", date(2020, 1, 2))
privacy.set_retention(site, 90)

(STICK / "front.bundle").write_bytes(export_bundle(site, "front").bundle)
at_door("install", STICK / "front.bundle")
visit("ada", "eve", "gus", "stranger")
at_door("courier", STICK)
collect_stick(site, STICK)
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

with (HERE / "site.backup").open("wb") as file:
    backup.write_backup(site, file)
record = {
    "people": {p.name: privacy.summary(site, p) for p in site.people()},
    "doors": {
        s.door.name: [s.state, [[left.name, left.why] for left in s.may_still_admit]]
        for s in door_statuses(site)
    },
    "log": [[e.door, e.event, e.person, e.reason] for e in audit.audit_log(site)[0]],
    "history": [change.text for change in history.history(site)[0]],
}
site.close()
shutil.copytree(HERE / "site", HERE / "probe")
with Site.open(HERE / "probe", "correct horse battery staple") as probe:
    record["moments"] = MOMENTS
    record["admitted"] = {door.name: admitted_when(probe, door.name) for door in probe.doors()}
shutil.rmtree(HERE / "probe")
(HERE / "record.json").write_text(json.dumps(record, default=str) + "\n")
