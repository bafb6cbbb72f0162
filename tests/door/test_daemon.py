"""The whole daemon over the files camera, started as its user starts it."""

import os
import re
import subprocess
import sys

import pytest

from edge_iris.door.audit import read_log
from edge_iris.door.hardware.files_camera import list_visitors
from edge_iris.images.formats import IMAGE_SUFFIXES
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.rules import Person
from edge_iris.simulation.rooms import render_no_eye
from tests.door.running import DoorInProcess, DoorInThread


def outcomes(events):
    return [(e["image"], e["event"], e["person"]) for e in events.of("unlocked", "denied")]


def test_the_smallest_door_opens_for_owners_alone_and_locks_after_each(door, closed_afterwards):
    door.install(Person("ada", id=7), "bob")
    ada, stranger, bob = door.queue("ada", "stranger", "bob")
    visitors = door.config.camera.folder
    (visitors / "cut.PNG").write_bytes((visitors / ada).read_bytes()[:999])
    (visitors / "empty.jpg").touch()
    (visitors / "wall é.png").write_bytes(encode_png(render_no_eye(1, (320, 240))))
    (visitors / "Thumbs.db").touch()
    (visitors / f"._{ada}").touch()

    daemon = closed_afterwards(DoorInProcess(door.config_file))
    assert daemon.join() == 0

    assert outcomes(daemon.events) == [
        (ada, "unlocked", "ada"),
        (stranger, "denied", None),
        (bob, "unlocked", "bob"),
        ("cut.PNG", "denied", None),
        ("empty.jpg", "denied", None),
        ("wall é.png", "denied", None),
    ]
    assert [e.person_id for e in read_log(door.config.log_file) if e.person] == [7, None]
    story = daemon.events.of("ready", "locked", "unlocked", "denied")
    assert re.fullmatch("lr(ul|d)+", "".join(event["event"][0] for event in story))
    assert story[3]["monotonic"] > story[2]["monotonic"]
    denials = [event["reason"].partition(":")[0] for event in daemon.events.of("denied")]
    assert denials[:3] == ["not recognised", "unreadable", "unreadable"]
    logged = [(entry.event, entry.person, entry.image) for entry in read_log(door.config.log_file)]
    assert logged == [(e["event"], e["person"], e["image"]) for e in daemon.events]


def test_a_still_image_never_unlocks_with_liveness_on(door, closed_afterwards):
    door.configure(liveness={"enabled": True})
    door.install("ada")
    (ada,) = door.queue("ada")
    daemon = closed_afterwards(DoorInThread(door.config))
    daemon.join()
    assert outcomes(daemon.events) == [(ada, "denied", None)]
    assert "liveness" in daemon.events.next("denied")["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_thousands_of_visitors_without_a_bundle_each_get_their_denial(door, closed_afterwards):
    names = [f"{number:04}.png" for number in range(2500)] + [os.fsdecode(b"caf\xe9.png")]
    for name in names:
        (door.config.camera.folder / name).touch()
    daemon = closed_afterwards(DoorInProcess(door.config_file))
    assert daemon.join() == 0
    assert outcomes(daemon.events) == [(name, "denied", None) for name in names]
    assert "edge-iris-door install" in daemon.events.next("fault", "bundle")["reason"]
    assert sum(entry.count for entry in read_log(door.config.log_file)) == len(daemon.events)


def test_every_kind_of_image_that_can_be_read_is_a_visitor(tmp_path):
    for suffix in IMAGE_SUFFIXES:
        (tmp_path / f"a{suffix}").touch()
    (tmp_path / "folder.png").mkdir()
    assert list_visitors(tmp_path) == tuple(f"a{suffix}" for suffix in sorted(IMAGE_SUFFIXES))


def test_the_command_that_holds_the_lock_loads_no_vision_library():
    probe = "import sys, edge_iris.door.cli.main; print(*{'cv2', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", probe]).split() == []
