"""Types the commands of the pages on fitting and keeping a door, as they stand there."""

import os
import re
import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from edge_iris.cli import local
from edge_iris.cli import main as pc_tool
from edge_iris.door.cli import main as door_tool
from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import open_installed
from edge_iris.door.exchange.outgoing import waiting_captures
from edge_iris.door.hardware.pins import Input, SimulatedPins
from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import SimulatedCamera, simulated_doorway
from edge_iris.vision.pipeline_version import PIPELINE_VERSION
from installer.steps import install, undo
from tests.door import willing
from tests.door.manual import commands
from tests.door.running import DoorInThread
from tests.installer.paper_pi import PaperPi, checkout

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The installer makes links.")

BENCH_ANSWERS = "fail-secure\nNO\nhigh\n" + "\n" * 22


def ada_at_the_camera(config):
    return simulated_doorway(SimulatedCamera(visitors.person(willing.LEFT_EYE, 1)), 1)


class Reader:
    """Follows the manual with a PC, a stick and a Pi that are folders."""

    def __init__(self, folder):
        self.stick, self.home = folder / "stick", folder / "pi/home"
        self.stick.mkdir()
        self.source = checkout(folder / "checkout", "this", PIPELINE_VERSION)
        self.output, self.admitted = {}, []
        self._write_sd_card()

    def follow(self, line):
        placed = line.replace("/media/stick", str(self.stick)).replace("~", str(self.home))
        match shlex.split(placed):
            case ["#", "On", "the", "PC" | "Pi"] | ["sudo", "reboot"]:
                pass
            case ["#", "The", "SD", "card", "dies.", *_]:
                shutil.rmtree(self.pi.root)
                self._write_sd_card()
            case ["#", "Plug", *_]:
                self._door_command("courier", str(self.stick))
            case ["#", "Look", *_]:
                with self._daemon(ada_at_the_camera) as daemon:
                    self.admitted.append(daemon.events.next("unlocked")["person"])
            case ["scp", *files, "pi@door.local:"]:
                for file in files:
                    shutil.copy(file, self.home)
            case ["rm", file]:
                Path(file).unlink()
            case ["edge-iris", "local", *words]:
                with self._daemon(willing.open_doorway):
                    self._invoke(pc_tool.app, ["local", *words, "--config", str(self.pi.config)])
                self.output[words[0]] = self.output["local"]
            case ["edge-iris", *words]:
                self._invoke(pc_tool.app, words)
            case ["sudo", "./install.sh", "--undo"]:
                undo(self.pi)
            case ["sudo", "./install.sh", "--pc-tool"]:
                install(self.pi, self.source, pc_tool=True)
            case ["sudo", "./install.sh", *bundle]:
                install(self.pi, self.source, *map(Path, bundle))
            case ["sudo", "edge-iris-door", "setup", key]:
                self._door_command("setup", key, typed=BENCH_ANSWERS)
            case ["sudo", "edge-iris-door", "aim"]:
                with self._daemon(ada_at_the_camera):
                    self._door_command("aim", "--seconds", "1")
            case ["sudo", "edge-iris-door", "check"]:
                with self._daemon(ada_at_the_camera):
                    self._door_command("check", "--wait", "0", status=1)
            case ["sudo", "edge-iris-door", "capture", name]:
                with self._daemon(willing.open_doorway):
                    self._door_command("capture", name)
            case ["sudo", "edge-iris-door", *words]:
                self._door_command(*words)
            case _:
                pytest.fail(f"The manual has a line that this test cannot follow: {line}")

    def _write_sd_card(self):
        self.pi = PaperPi(self.home.parent)
        self.home.mkdir()

    def _daemon(self, camera):
        pins = SimulatedPins({Input.EXIT_BUTTON: False})
        daemon = DoorInThread(load_config(self.pi.config), camera, pins)
        daemon.events.next("ready")
        return closing(daemon)

    def _door_command(self, *words, **options):
        self._invoke(door_tool.app, [*words, "--config", str(self.pi.config)], **options)

    def _invoke(self, app, words, typed=None, status=0):
        result = CliRunner().invoke(app, words, typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        self.output[words[0]] = result.output


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", "a long passphrase")
    return Reader(tmp_path)


def test_one_pi_and_no_pc_from_capture_to_the_first_entry(reader):
    for line in commands("one-pi.md"):
        reader.follow(line)
    assert reader.admitted == ["Ada Lovelace"]
    assert reader.output["add"].endswith('Door "front" is up to date.\n')
    assert "Next" not in reader.output["add"]
    config = load_config(reader.pi.config)
    assert (open_installed(config).owners, waiting_captures(config)) == ((), [])


def test_one_pis_user_can_read_what_the_door_writes_whatever_their_umask(reader, monkeypatch):
    for line in commands("one-pi.md"):
        if " aim" in line:
            break
        reader.follow(line)
    modes, read_folder = set(), local.read_folder

    def note_modes(site, folder):
        modes.update(path.stat().st_mode & 0o777 for path in folder.rglob("*.sealed"))
        return read_folder(site, folder)

    monkeypatch.setattr(local, "read_folder", note_modes)
    usual = os.umask(0o077)
    try:
        CliRunner().invoke(pc_tool.app, ["local", "update", "home", f"--config={reader.pi.config}"])
    finally:
        os.umask(usual)
    assert modes == {0o644}


def test_a_door_of_another_site_is_refused_before_anyone_is_asked_to_look(reader, door):
    reader.follow("edge-iris init home")
    words = ["local", "add", "home", "Ada", "--config", str(door.config_file)]
    assert "not paired with this site" in str(CliRunner().invoke(pc_tool.app, words).exception)


def test_from_unboxing_to_the_first_entry_and_again_from_a_dead_sd_card(reader):
    for line in commands("install.md"):
        reader.follow(line)
    assert set(re.findall(r"FAILED +(\w+)", reader.output["check"])) - {"clock"} == {"bundle"}
    assert reader.admitted == ["Ada Lovelace"]
    assert "Ada Lovelace" in reader.output["log"]
    assert "up to date" in reader.output["collect"]

    wiring = reader.pi.config.read_text()
    reader.output.clear()
    for line in commands("upkeep.md"):
        reader.follow(line)
    assert not {"capture", "enroll"} & reader.output.keys()
    assert reader.admitted == ["Ada Lovelace"] * 2
    assert reader.pi.config.read_text() == wiring


def test_someone_joins_visits_and_leaves(reader):
    for line in commands("install.md"):
        if " capture " in line:
            break
        if not re.search(" (aim|check)$", line):
            reader.follow(line)
    for line in commands("people.md"):
        reader.follow(line)
    assert 'Bo Berg loses "front" Mon-Fri 00:00-08:00, 18:00-24:00' in reader.output["group"]
    assert "until 2031-06-30 15:00" in reader.output["allow"]
    assert "may still admit" in reader.output["revoke"].lower()
    assert "up to date" in reader.output["collect"]
    assert "Bo Berg" not in reader.output["people"]
