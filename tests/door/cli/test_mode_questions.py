"""`setup` for modes and for a panel, and what `check` then says."""

import json
import re

import pytest
from typer.testing import CliRunner

from edge_iris.door.cli.main import app
from edge_iris.door.config import Level
from edge_iris.door.hardware.panel import install_mode
from edge_iris.door.hardware.panel.key import read_panel_key
from tests.door.control_panel import KEY, BenchPanel, Cable, as_reader

STRIKE = ["fail-secure", "NO", "high", ""]
LIGHTS_AND_SIGNALS = [""] * 13
NO_INPUTS = ["n"] * 3  # After the exit button.


@pytest.fixture
def setup(door):
    door.config_file.unlink()

    def run(*answers):
        words = ["setup", str(door.folder / "front.key"), "--config", str(door.config_file)]
        result = CliRunner().invoke(app, words, "".join(f"{answer}\n" for answer in answers))
        assert result.exit_code == 0, result.output
        return result.output

    return run


def as_panel(door, *key_answers):
    return "panel", *LIGHTS_AND_SIGNALS, *NO_INPUTS, door.folder / "port", 127, 1, "", *key_answers


def test_every_mode_is_set_with_its_warning_and_can_be_taken_back(door, setup):
    wiring = [*STRIKE, *LIGHTS_AND_SIGNALS, "y", "", "", *NO_INPUTS]
    fire = ["y", "", "opens", ""]  # Enter chooses no level.
    hours = ["y", "whenever", "mon-fri 8:00-18:00", ""]
    said = setup(*wiring, "y", *fire, *hours, "y", "", "", "y", "", "", "n")
    config, inputs = door.config, door.config.inputs
    assert (inputs.fire_pin, inputs.fire_active_level) == (19, Level.HIGH)
    assert (config.open_hours.weekly, config.open_hours.first_person) == (
        "Mon-Fri 08:00-18:00",
        True,
    )
    assert (config.lock.bolt, inputs.door_contact_pin) == (True, 27)
    assert (config.second_factor.enabled, inputs.keypad_pin) == (True, 26)
    assert said.count("ONE-SHOT TIMER") == 2
    for warning in ("A CUT WIRE UNLOCKS", "no escape route", "whose code"):
        assert warning in said

    setup("n", *STRIKE, *[""] * 34, "n")
    assert door.config == config
    setup("n", *wiring, "n", "n")
    config = door.config
    assert config.inputs.fire_pin is config.open_hours.weekly is None
    assert not config.lock.bolt
    assert not config.second_factor.enabled


def test_a_key_is_made_for_the_panel_and_kept_the_next_time(door, setup):
    shown = re.search(r"\(SCBK\): (\w+)", setup(*as_panel(door, "")))[1]
    panel = door.config.panel
    assert (door.config.is_reader, panel.address, panel.secure) == (True, 1, True)
    setup("", "")
    assert read_panel_key(panel.key_file).hex() == shown
    assert panel.key_file.stat().st_mode & 0o077 == 0


def test_neither_the_default_key_nor_clear_text_is_taken_lightly(door, setup):
    default = "303132333435363738393a3b3c3d3e3f"
    said = setup(*as_panel(door, "type", default, "none", "", "type", KEY.hex(" ")))
    assert "default key" in said
    assert KEY.hex(" ") not in said
    assert door.config.panel.secure
    assert read_panel_key(door.config.panel.key_file) == KEY
    setup("", "n", "none", "y")
    assert not door.config.panel.secure


def test_a_panel_sets_the_key_in_install_mode(door, setup, closed_afterwards):
    cable = closed_afterwards(Cable(door.folder / "port"))
    closed_afterwards(BenchPanel(cable, flags=()))
    assert "The panel has set the key" in setup(*as_panel(door, "panel"))
    assert read_panel_key(door.config.panel.key_file) == KEY


def test_a_panel_that_sets_none_loses_no_answers(door, setup, closed_afterwards, monkeypatch):
    monkeypatch.setattr(install_mode, "WAIT_SECONDS", 0.1)
    closed_afterwards(Cable(door.folder / "port"))
    assert "The panel set no key" in setup(*as_panel(door, "panel", "make"))


def findings(door):
    words = ["check", "--json", "--wait", "0", "--config", str(door.config_file)]
    words += ["--out", str(door.folder / "check")]
    lines = CliRunner().invoke(app, words).stdout.splitlines()
    return {found["part"]: found for found in map(json.loads, lines)}


def test_check_names_a_lockdown_and_hours_that_cannot_begin(door, command, jump_clock):
    door.configure(open_hours={"weekly": "Mon 08:00-18:00"})
    door.install("ada")
    assert findings(door)["open hours"]["ok"] is False
    command("clock", "--confirm")
    assert findings(door)["open hours"]["ok"]
    assert "lockdown" not in findings(door)
    command("lockdown")
    assert "edge-iris-door lockdown --off" in findings(door)["lockdown"]["remedy"]


def test_check_tries_the_panel_without_a_daemon(door, closed_afterwards):
    port = as_reader(door)
    assert "There is no port" in findings(door)["panel"]["remedy"]
    closed_afterwards(BenchPanel(closed_afterwards(Cable(port))))
    assert findings(door)["panel"]["ok"]
