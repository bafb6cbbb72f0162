"""`record` at a running door, and `replay` at its site."""

import json
import subprocess
from contextlib import closing

import pytest

from edge_iris.door.exchange.installed import install_bundle
from edge_iris.door.record_order import order_recordings, recording_is_wanted, recordings
from edge_iris.door.scanner import recorder
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.recorder import Recorder, frames_of
from edge_iris.door.scanner.visit import Visit, VisitSettings, attend
from edge_iris.enrollment.enrol import enrol_paths
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.keys import write_door_key
from edge_iris.protocol.rules import Person
from edge_iris.protocol.sealing import unseal
from edge_iris.research.replay import replay
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, simulated_doorway
from edge_iris.simulation.eyes import photograph
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.recordings import open_recording
from edge_iris.site.site import Site
from edge_iris.site.upkeep.privacy import erase
from edge_iris.vision.tracking.picture import Region
from tests.door.paired import PairedDoor
from tests.door.running import COMMAND, DoorInThread
from tests.door.scanner.visiting import ada_and_bob

PASSPHRASE, ADA = "a long passphrase", 1


@pytest.fixture
def door(tmp_path):
    door = PairedDoor(tmp_path / "door")
    lights = {"left_pin": 5, "right_pin": 6, "white_pin": 7}
    door.configure(camera={"source": "picamera2"}, lights=lights, liveness={"enabled": True})
    return door


@pytest.fixture
def site(door, tmp_path):
    (eyes := tmp_path / "eyes/Ada/left").mkdir(parents=True)
    for shot in range(3):
        (eyes / f"{shot}.png").write_bytes(encode_png(photograph(ADA, shot)))
    with Site.create(tmp_path / "site", PASSPHRASE, kdf_cost=1) as site:
        enrol_paths(site, [tmp_path / "eyes"])
        write_door_key(door.config.door.key_file, pair(site, "front", everyone=True).key)
        (bundle := tmp_path / "front.bundle").write_bytes(export_bundle(site, "front").bundle)
        install_bundle(bundle, door.config)
        yield site


def ada_when_recording(config):
    """She comes a second after the order, when the scan that was under way has ended."""
    comes = []

    def sight(seconds, *rest):
        if not comes and (config.run_dir / "record.json").exists():
            comes.append(visitors.arriving(seconds + 1, visitors.one_eye(ADA, 1)))
        return (comes[0] if comes else visitors.nobody)(seconds, *rest)

    return simulated_doorway(SimulatedCamera(sight, real_time=True), 1)


def replayed(tmp_path, *files):
    command = [COMMAND[0], "-c", "from edge_iris.cli.main import main; main()", "replay"]
    return subprocess.run(
        [*command, tmp_path / "site", *files, "--json"], capture_output=True, text=True
    )


def test_a_recorded_visit_replays_to_the_doors_verdict_until_its_person_is_erased(
    door, site, tmp_path, monkeypatch
):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    with closing(DoorInThread(door.config, ada_when_recording)) as daemon:
        daemon.events.next("ready")
        words = ["record", "--visits", "1", "--out", tmp_path / "out", "--config", door.config_file]
        subprocess.run([*COMMAND, *words], check=True, timeout=120)
        assert "up to 1 visits" in daemon.events.next("record")["reason"]
    assert (recordings(door.config), recording_is_wanted(door.config)) == ([], False)
    [file] = (tmp_path / "out").iterdir()
    assert b"Recording" not in file.read_bytes()
    (junk := tmp_path / "junk.recording").write_bytes(b"junk")

    done = replayed(tmp_path, junk, file)
    assert (done.returncode, "junk.recording is not" in done.stderr) == (1, True)
    line = json.loads(done.stdout)
    assert (line["same"], line["here"]) == (
        True,
        {"person": "Ada", "reason": None, "liveness": "live"},
    )
    assert file.with_name(f"{file.name}.png").read_bytes().startswith(b"\x89PNG")
    erase(site, ["Ada"])
    with pytest.raises(EdgeIrisError, match="erased"):
        open_recording(site, file)


def recorded(door, sight):
    doorway = simulated_doorway(SimulatedCamera(sight, slowdown=15), 1)
    visit = Visit(VisitSettings.of(CONFIG, doorway.optics), ada_and_bob())
    recording = Recorder(visit, doorway.now)
    attend(doorway, visit, Feedback(), recording.see)
    recording.save(door.config, [Person("ada", id=1), Person("bob", id=2)], lambda: None)
    [path] = recordings(door.config)
    return visit, unseal(path.read_bytes(), path.name, door.site, [door.key])[1], ada_and_bob()


def test_a_slow_doors_refusal_replays_step_for_step(door):
    visit, recording, lookup = recorded(door, fakes.recorded_reflex(ADA, 1, "flat"))
    again = replay(recording, lookup).visit
    assert (again.verdict.reason, again.proof.steps) == ("not live", visit.proof.steps)
    assert sum(frame.busy_seconds for frame in recording.frames) > 0


def test_a_region_that_another_processor_places_a_pixel_aside_is_still_read(door):
    _, recording, _ = recorded(door, fakes.paper_print(ADA, 1))
    picture = list(frames_of(recording))[-1].picture
    held = next(iter(picture.regions))
    aside = Region(held.left + 1, held.top, held.width, held.height)
    assert (picture.read(aside)[:, :-1] == picture.read(held)[:, 1:]).all()


def test_a_recording_stops_at_its_limit_and_the_visit_goes_on(door, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_RECORDED_BYTES", 500_000)
    visit, recording, lookup = recorded(door, visitors.one_eye(ADA, 1))
    assert visit.verdict.admitted
    assert sum(len(each.greys) for frame in recording.frames for each in frame.regions) < 500_000
    assert not replay(recording, lookup).visit.over


def test_nothing_is_recorded_unasked_or_after_the_order_has_lapsed(door):
    door.config.run_dir.mkdir(parents=True)
    wanted = [recording_is_wanted(door.config)]
    for seconds in (60, -1):
        order_recordings(door.config, 1, seconds)
        wanted.append(recording_is_wanted(door.config))
    assert wanted == [False, True, False]
