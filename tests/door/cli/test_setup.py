import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from edge_iris.door.cli import setup
from edge_iris.door.cli.main import app
from edge_iris.door.config import Level
from edge_iris.door.config_file import load_config
from edge_iris.protocol.keys import SiteKeys, read_door_key, write_door_key

STRIKE = ["fail-secure", "NO", "high", ""]
THE_REST_AS_SUGGESTED = [""] * 20


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "PULSE_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    write_door_key(tmp_path / "front.key", SiteKeys.generate().door_key("front"))

    def run(*answers, key="front.key", options=()):
        typed = "".join(f"{answer}\n" for answer in answers)
        return CliRunner().invoke(app, ["setup", key, "--config", "pi/door.toml", *options], typed)

    return run


@pytest.fixture
def config_file(tmp_path):
    return tmp_path / "pi/door.toml"


def test_the_suggestions_give_the_door_of_the_wiring_diagram(run, config_file, tmp_path):
    result = run(*STRIKE, *THE_REST_AS_SUGGESTED, "n")
    assert result.exit_code == 0, result.output
    config = load_config(config_file)
    assert (config.lock.pin, config.lock.unlock_level) == (17, Level.HIGH)
    assert (config.lights.left_pin, config.lights.right_pin) == (23, 24)
    assert (config.lights.white_pin, config.liveness.reflex) == (18, True)
    assert (config.signal.light_pin, config.signal.buzzer_pin) == (25, 12)
    assert (config.inputs.exit_button_pin, config.inputs.door_contact_pin) == (22, None)
    assert config.liveness.enabled
    assert read_door_key(config.door.key_file) == read_door_key(tmp_path / "front.key")
    assert sys.platform == "win32" or config.door.key_file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("answers", "pin", "levels"),
    [
        (["fail-secure", "NO", "high"], 17, [False, True, False]),
        (["Fail Secure", "no", "LOW"], 5, [True, False, True]),
        (["fail-safe", "NC", "high"], 17, [False, True, False]),
        (["fail-safe", "NC", "low"], 5, [True, False, True]),
        # A magnet held by a relay that is pulled in: letting the relay go is what unlocks.
        (["fail-safe", "NO", "high", "y"], 5, [True, False, True]),
        (["fail-secure", "NC", "low", "y"], 17, [False, True, False]),
    ],
)
def test_the_pulse_goes_locked_unlocked_locked(run, chip, answers, pin, levels):
    result = run(*answers, "", *THE_REST_AS_SUGGESTED, "y", "y")
    assert result.exit_code == 0, result.output
    assert chip.driven(pin) == levels
    assert not chip.held


def test_the_lock_is_not_touched_unasked(run, chip):
    assert run(*STRIKE, *THE_REST_AS_SUGGESTED, "").exit_code == 0
    assert chip.history == []


def test_a_lock_that_did_the_opposite_is_asked_about_again(run, chip, config_file):
    again = ["fail-secure", "NO", "low", "6"]
    assert run(*STRIKE, *THE_REST_AS_SUGGESTED, "y", "n", *again, "y", "y").exit_code == 0
    lock = load_config(config_file).lock
    assert (lock.pin, lock.unlock_level) == (6, Level.LOW)


def test_wiring_that_opens_with_the_pi_off_is_not_the_default(run, config_file):
    result = run("fail-safe", "NO", "high", "", *STRIKE, *THE_REST_AS_SUGGESTED, "n")
    assert "UNLOCKED whenever the Pi is off" in result.output
    assert load_config(config_file).lock.unlock_level is Level.HIGH


def test_pins_that_cannot_serve_are_asked_for_again(run, config_file):
    lock_pins = ["40", "seventeen", "4", "", "14", "", "GPIO 23"]
    lights = ["", "", "23", "19", "", "", ""]
    result = run(*STRIKE[:3], *lock_pins, *lights, *THE_REST_AS_SUGGESTED[6:], "n")
    assert result.output.count("Give a GPIO number from 2 to 27") == 2
    assert "holds GPIO 4 high at power-on" in result.output
    assert "holds GPIO 14 high at power-on" in result.output
    assert "GPIO 23 is already the lock relay" in result.output
    config = load_config(config_file)
    assert (config.lock.pin, config.lights.left_pin) == (23, 19)


def test_liveness_goes_off_only_when_the_risk_is_accepted(run, config_file):
    result = run(*STRIKE, "n", "", "n", "y", *THE_REST_AS_SUGGESTED[6:], "n")
    assert result.output.count("A PHOTOGRAPH OPENS THE DOOR") == 2
    assert not load_config(config_file).liveness.enabled


def test_the_reflex_goes_off_only_when_the_risk_is_accepted(run, config_file):
    result = run(*STRIKE, *[""] * 4, "n", "", "n", "y", *THE_REST_AS_SUGGESTED[6:], "n")
    assert result.output.count("CONTACT LENS OPENS THE DOOR") == 2
    liveness = load_config(config_file).liveness
    assert (liveness.enabled, liveness.reflex) == (True, False)


def test_a_config_from_before_the_white_led_is_asked_about_and_never_taken_as_it_is(
    run, config_file
):
    run(*STRIKE, *THE_REST_AS_SUGGESTED, "n")
    config_file.write_text(config_file.read_text().replace("white_pin = 18\n", ""))
    assert "white LED" in str(run(options=["--from", str(config_file)]).exception)
    assert run(*STRIKE, *THE_REST_AS_SUGGESTED, "n").exit_code == 0
    assert load_config(config_file).lights.white_pin == 18


def test_everything_can_be_fitted(run, config_file):
    parts = ["y", "low", "6"] + ["y", "", ""] * 5 + ["y", "closes", ""]
    assert run(*STRIKE, *[""] * 6, *parts, "", "n").exit_code == 0
    config = load_config(config_file)
    inputs = config.inputs
    assert (config.signal.light_pin, config.signal.light_on_level) == (6, Level.LOW)
    assert (config.alarm.pin, inputs.door_contact_pin, inputs.keypad_pin) == (16, 27, 26)
    assert (inputs.door_contact_open_level, inputs.tamper_open_level) == (Level.HIGH, Level.LOW)


def test_running_again_keeps_what_was_edited_by_hand(run, config_file):
    run(*STRIKE[:3], "19", *THE_REST_AS_SUGGESTED, "n")
    edited = config_file.read_text().replace("[lock]", "[lock]\nopen_seconds = 9  # Slow closer.")
    config_file.write_text(edited)
    assert run("n", *STRIKE, *THE_REST_AS_SUGGESTED, "n").exit_code == 0
    assert config_file.read_text() == edited


def test_a_replaced_key_needs_no_rewiring(run, config_file, tmp_path):
    run(*STRIKE, *THE_REST_AS_SUGGESTED, "n")
    before, replaced = load_config(config_file), SiteKeys.generate().door_key("front")
    write_door_key(tmp_path / "front.key", replaced)
    assert run("", "").exit_code == 0
    assert load_config(config_file) == before
    assert read_door_key(before.door.key_file) == replaced


def test_another_doors_key_or_saved_config_changes_nothing(run, config_file, tmp_path):
    run(*STRIKE, *THE_REST_AS_SUGGESTED, "n")
    write_door_key(tmp_path / "back.key", SiteKeys.generate().door_key("back"))
    refused = run(key="back.key", options=["--from", str(config_file)])
    assert "is the config of door 'front'" in str(refused.exception)
    assert run("", key="back.key").exit_code != 0
    assert read_door_key(load_config(config_file).door.key_file).door == "front"


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """An installed door. Each call is noted, with whether there was a config by then."""
    if sys.platform != "linux":
        pytest.skip("Only Linux has an installed door.")
    import grp

    def play(command, **options):
        calls.append((command[1], (tmp_path / "pi/door.toml").exists()))
        return subprocess.CompletedProcess(command, 0)

    calls = []
    (tmp_path / "pins.txt").touch()
    monkeypatch.setattr(setup, "DEFAULT_CONFIG", tmp_path / "pi/door.toml")
    monkeypatch.setattr(setup, "FIRMWARE_PINS", tmp_path / "pins.txt")
    monkeypatch.setattr(setup, "GROUP", grp.getgrgid(tmp_path.stat().st_gid).gr_name)
    monkeypatch.setattr(subprocess, "run", play)
    return calls


def test_an_installed_door_gets_firmware_lines_and_a_restart(run, systemctl, tmp_path):
    assert run("fail-secure", "NO", "low", "", *THE_REST_AS_SUGGESTED, "n").exit_code == 0
    lines = set((tmp_path / "pins.txt").read_text().split("\n"))
    assert {"gpio=5=op,dh,pu", *(f"gpio={pin}=op,dl,pd" for pin in (23, 24, 18, 25, 12))} <= lines
    assert systemctl == [("stop", False), ("start", True)]
    assert (tmp_path / "pi/door.key").stat().st_mode & 0o777 == 0o640


def test_setup_before_the_installer_is_refused(run, systemctl, tmp_path):
    (tmp_path / "pins.txt").unlink()
    assert "sudo ./install.sh" in str(run().exception)


@pytest.mark.parametrize("name", ["HUP", "TERM", "INT", "QUIT", "TSTP", "USR1", "ALRM", "RTMIN"])
@pytest.mark.parametrize(("unlocked", "levels"), [(True, [False, True, False]), (False, [False])])
def test_a_signal_during_the_pulse_strikes_once_the_door_is_locked_and_running(
    run, chip, systemctl, config_file, monkeypatch, name, unlocked, levels
):
    number, at_death = getattr(signal, f"SIG{name}"), []

    def sleep(seconds):
        if chip.levels[17] is unlocked:
            signal.raise_signal(number)

    def die(*_):
        at_death.append((chip.driven(17), [verb for verb, _ in systemctl]))
        sys.exit(1)

    monkeypatch.setattr(setup, "PULSE_SECONDS", 0.05)
    monkeypatch.setattr(setup.time, "sleep", sleep)
    usual = signal.signal(number, die)
    try:
        run(*STRIKE, *THE_REST_AS_SUGGESTED, "y")
    finally:
        signal.signal(number, usual)
    assert at_death == [(levels, ["stop", "start"])]
    assert not config_file.exists()
