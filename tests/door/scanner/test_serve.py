"""The scanner's answers to scans, from an installed bundle."""

import gc
import os
from queue import Queue

import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.config import LivenessConfig
from edge_iris.door.ipc.messages import LivenessHealth, Nobody, Recognised, Rejected, Scan
from edge_iris.door.ipc.requests import BundleInUse
from edge_iris.door.scanner.serve import VIDEO, serve
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.rules import Person
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, simulated_doorway
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.visitors import Traits
from edge_iris.vision.search import Gallery
from tests.door.paired import IDENTITIES
from tests.recordings import film, record_2011

ADA, BOB = Person("ada", id=1, reflex_waived=True), Person("bob", id=2)


def answer(config, scan, sight=None):
    requests, answers = Queue(), []

    def send(message):
        if isinstance(message, Recognised | Rejected | Nobody):
            answers.append(message)
            requests.put(None)

    requests.put(scan)
    serve(config, lambda _: simulated_doorway(SimulatedCamera(sight), 1), requests, send)
    [only] = answers
    return only


@pytest.mark.parametrize(
    ("sight", "expected"),
    [
        (visitors.person(IDENTITIES["ada"], 1, Traits(has_reflex=False)), Recognised(1, ADA)),
        (
            visitors.person(IDENTITIES["bob"], 1, Traits(has_reflex=False)),
            Rejected(1, "not live", BOB),
        ),
        (fakes.paper_print(IDENTITIES["ada"], 0), Rejected(1, "not live", ADA)),
    ],
    ids=["waived", "another's waiver", "print of the waived"],
)
def test_the_bundle_gives_the_waiver_and_the_name_of_whoever_was_faked(door, sight, expected):
    door.install(ADA, BOB)
    assert answer(replace(CONFIG, door=door.config.door), Scan(1), sight) == expected


def test_someone_who_is_revoked_while_they_are_scanned_is_not_recognised(door):
    door.install(ADA, BOB)
    ada = visitors.person(IDENTITIES["ada"], 1, Traits(has_reflex=False))

    def sight(*moment):
        if door.serial == 1:
            door.install(BOB)
        return ada(*moment)

    assert answer(replace(CONFIG, door=door.config.door), Scan(1), sight) == Nobody(1)


def test_a_test_that_stops_one_owner_after_another_is_a_fault_until_someone_passes(door):
    door.install(ADA, BOB)
    # To the door, a film under a lens is an owner whose eye has less relief than is asked.
    sights = [fakes.recorded_reflex(IDENTITIES["bob"], seed, "flat") for seed in (1, 2, 3)]
    sights.append(visitors.person(IDENTITIES["bob"], 1))
    camera, requests, heard = SimulatedCamera(sights[0]), Queue(), []

    def send(message):
        if isinstance(message, LivenessHealth):
            heard.append(message.fault)
        if isinstance(message, Recognised | Rejected):
            heard.append(type(message))
            more = message.scan < len(sights)
            camera.sight = visitors.arriving(camera.now(), sights[message.scan % len(sights)])
            requests.put(Scan(message.scan + 1) if more else None)

    requests.put(Scan(1))
    config = replace(CONFIG, door=door.config.door)
    serve(config, lambda _: simulated_doorway(camera, 1), requests, send)
    fault = heard.pop(3)
    assert heard == [Rejected, Rejected, Rejected, Recognised, None]
    assert "failed the shading test" in fault
    assert "edge-iris-door check" in fault


def test_a_visit_does_not_keep_the_gallery_that_the_next_bundle_replaces(door):
    door.install(ADA, BOB)
    requests, galleries = Queue(), []

    def send(message):
        if isinstance(message, Recognised):
            door.install(BOB)
        if isinstance(message, BundleInUse):
            galleries.append(sum(type(each) is Gallery for each in gc.get_objects()))
            requests.put(Scan(1) if len(galleries) == 1 else None)

    camera = SimulatedCamera(visitors.person(IDENTITIES["bob"], 1))
    gc.collect()
    config = replace(CONFIG, door=door.config.door)
    serve(config, lambda _: simulated_doorway(camera, 1), requests, send)
    assert galleries[1] <= galleries[0]


def filmed(door, *names):
    blank = np.full((480, 640), 40, np.uint8)
    pictures = [photograph(IDENTITIES[name], 2) if name else blank for name in names]
    path = film(door.folder / "visit.avi", [each for each in pictures for _ in range(7)])
    return Scan(1, os.fsencode(path))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([None, None, None, "bob"], Recognised(1, BOB)),
        (["stranger"], Rejected(1, "not recognised")),
        ([None], Rejected(1, "no eye")),
    ],
    ids=["late owner", "stranger", "nobody"],
)
def test_a_video_is_one_visit(door, names, expected):
    door.install(ADA, BOB)
    assert answer(door.config, filmed(door, *names)) == expected


def test_an_iris_record_is_one_visitor(door):
    door.install(ADA, BOB)
    eyes = [(1, encode_png(photograph(IDENTITIES[name], 2))) for name in ("stranger", "bob")]
    (path := door.folder / "visitor.iso").write_bytes(record_2011(*eyes))
    assert answer(door.config, Scan(1, os.fsencode(path))) == Recognised(1, BOB)


def test_with_liveness_on_a_video_never_unlocks(door):
    door.install(ADA)
    config = replace(door.config, liveness=LivenessConfig())
    assert answer(config, filmed(door, "ada")) == Rejected(1, VIDEO)


def test_a_damaged_video_is_denied(door):
    door.install(ADA)
    (door.folder / "cut.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(99))
    denial = answer(door.config, Scan(1, os.fsencode(door.folder / "cut.mp4")))
    assert denial.reason.startswith("unreadable: cut.mp4")
