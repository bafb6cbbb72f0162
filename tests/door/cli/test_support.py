import base64
import os
import sys
import zipfile

import pytest

from edge_iris import __version__
from edge_iris.door.cli import self_test
from edge_iris.door.daemon import run_door
from edge_iris.door.support.redaction import Redactor
from edge_iris.protocol.rules import Person
from edge_iris.vision.search import Gallery
from tests.door.paired import enrolled_eye, visit_png
from tests.door.running import CAMERA

_JOURNAL = """\
Jan 02 08:00:01 edge-iris-door[7]: 2027-01-02 08:00:01  unlocked     Gone Since  recognised
Jan 02 08:00:02 systemd[1]: edge-iris-door.service: Watchdog timeout (limit 5s)!
Jan 02 08:00:03 edge-iris-door[8]: Error: /home/gwen/LOVELACE.bundle is cut short."""


@pytest.fixture
def support(command, tmp_path, monkeypatch):
    """Returns the support file's pages, from a computer whose only programs are two scripts."""
    (programs := tmp_path / "programs").mkdir()
    for name, printed in (("journalctl", _JOURNAL), ("vcgencmd", "throttled=0x50005")):
        (programs / name).write_text(f"#!/bin/sh\necho '{printed}'")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(programs))

    def pages():
        command("support", "--out", tmp_path / "support.zip")
        with zipfile.ZipFile(tmp_path / "support.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    return pages


@pytest.mark.skipif(sys.platform == "win32", reason="runs shell scripts")
def test_it_tells_of_faults_and_holds_no_eye_name_or_key(door, support):
    door.install(Person("Ada Lovelace"), gallery=Gallery.of([enrolled_eye("ada")]).to_bytes())
    (door.folder / "visitors/Lovelace.png").write_bytes(visit_png("ada"))
    (door.folder / "visitors/Babbage.png").write_bytes(b"no picture")
    door.config_file.write_text(door.config_file.read_text() + "\n# Ask Turing.")
    run_door(door.config, lambda event: None)
    pages = support()
    assert __version__ in pages["versions.txt"]
    assert "throttled=0x50005" in pages["hardware.txt"]
    assert "Watchdog timeout" in pages["journal.txt"]
    assert "unlocked     recognised" in pages["events.txt"]
    assert "1 person, 1 eye" in pages["state.txt"]
    assert 'driver = "simulated"' in pages["config.txt"]
    assert "not running" in pages["status.txt"]
    secret = base64.b64encode(door.key.secret).decode()
    whole = "".join(pages.values()).lower()
    for private in ("ada ", "lovelace", "babbage", "turing", "gone since", "gwen", secret.lower()):
        assert private not in whole


def test_check_leaves_its_findings_though_the_camera_library_fails(
    door, command, support, tmp_path, monkeypatch
):
    def failing(config):
        raise RuntimeError("Camera frontend has timed out")

    door.configure(camera=CAMERA)
    monkeypatch.setattr(self_test, "is_running", failing)
    monkeypatch.setattr(self_test, "try_inputs", lambda *_: [])
    command("check", "--out", tmp_path / "check", fails=True)
    findings = (tmp_path / "check/findings.txt").read_text()
    assert "FAILED camera" in findings
    assert "Camera frontend has timed out" in findings
    assert "Camera frontend has timed out" in support()["last-check.txt"]


def test_it_is_written_for_a_door_whose_config_is_broken_or_missing(door, support):
    door.config_file.write_text("[lock]\nkey = a1b2c3d4e5f60718293a4b5c6d7e8f90")
    pages = support()
    assert "not valid TOML" in pages["config-error.txt"]
    assert pages["config.txt"] == "[lock]\nkey = SECRET\n"
    door.config_file.unlink()
    assert "no config file" in support()["config-error.txt"]


def test_names_are_taken_out_in_any_script_and_other_words_stay():
    redact = Redactor(["Ada Müller", "李伟"])
    assert redact("MÜLLER_2.png, 李伟, adapter") == "NAME_2.png, NAME, adapter"
    assert redact("locked  administrator sam, for 9 s") == "locked  administrator NAME"
