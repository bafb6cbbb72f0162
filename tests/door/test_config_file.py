import re
from pathlib import Path

import pytest

from edge_iris.door.config import ConfigError, Driver, Level, Source
from edge_iris.door.config_file import load_config, load_wiring

SMALLEST = """\
[door]
name = "front"
key_file = "front.key"   # relative paths start at this file's folder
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
REAL_LOCK = '[lock]\ndriver = "gpio"\npin = 17\nunlock_level = "high"\n'
NO_WHITE = REAL_LOCK + "[lights]\nleft_pin = 23\nright_pin = 24\n"
REAL = NO_WHITE + "white_pin = 25\n"


@pytest.fixture
def load(tmp_path):
    def load(text, reader=load_config):
        (tmp_path / "door.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return reader(tmp_path / "door.toml")

    return load


def test_paths_start_at_the_files_folder(load, tmp_path):
    config = load(SMALLEST)
    assert config.door.key_file == tmp_path / "front.key"
    assert config.camera.folder == tmp_path / "visitors"
    assert config.bundle_file.parent == tmp_path / "state"
    assert (config.camera.source, config.lock.driver) == (Source.FILES, Driver.SIMULATED)


def test_a_tilde_is_the_home_folder(load):
    assert load(SMALLEST.replace('"state"', '"~/state"')).door.state_dir == Path.home() / "state"


def test_liveness_and_the_forced_alarm_are_on_unless_switched_off(load):
    config = load(REAL)
    assert config.liveness.enabled
    assert config.liveness.reflex
    assert config.alarm.forced


def test_a_door_without_a_white_led_must_choose_the_weaker_test(load):
    with pytest.raises(ConfigError, match=r"\[lights\] white_pin.*\[liveness\] reflex = false"):
        load(NO_WHITE)
    assert not load(NO_WHITE + "[liveness]\nreflex = false").liveness.reflex
    assert not load(NO_WHITE + "[liveness]\nenabled = false").liveness.enabled


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + SMALLEST, SMALLEST.replace("\n", "\r\n"), SMALLEST.replace('"files"', '"Files"')],
)
def test_a_file_as_people_save_it_reads_the_same(load, saved):
    assert load(saved) == load(SMALLEST)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", '[lock] driver has no default. Set it to "gpio" or "simulated"'),
        ("[lock]\nopen_seconds = 2", "[lock] driver has no default"),
        (REAL.replace("pin = 17\n", ""), "[lock] pin has no default"),
        (REAL.replace('unlock_level = "high"\n', ""), "[lock] unlock_level has no default"),
        (REAL.replace('"high"', '"up"'), 'Expected "high" or "low"'),
        (REAL.replace("17", "40"), "[lock] pin cannot be 40"),
        (REAL.replace("24", "17"), "GPIO 17 is both [lock] pin and [lights] right_pin"),
        (REAL + '[camera]\nsource = "files"', "a real lock is refused"),
        (REAL_LOCK, "Set [lights] left_pin and right_pin"),
        (REAL.replace("right_pin = 24", ""), "Set [lights] left_pin and right_pin"),
        (SMALLEST.replace("open_seconds", "open_secs"), "'open_secs' in [lock]. Did you mean"),
        (SMALLEST.replace("[liveness]", "[livenes]"), "unknown key 'livenes'"),
        (SMALLEST.replace("false", '"no"'), "[liveness] enabled cannot be 'no'"),
        (SMALLEST.replace("0.2", "0,2"), "line 12"),
        (SMALLEST.replace('"state"', r'"C:\new"'), "forward slashes"),
        *((SMALLEST.replace("0.2", bad), "open_seconds cannot be") for bad in ["0", "nan", "inf"]),
        (REAL + "[inputs]\nfire_pin = 6", "fire_active_level has no default"),
        (REAL.replace("[lights]", "bolt = true\n[lights]"), "Set [inputs] door_contact_pin"),
        (REAL + "[second_factor]\nenabled = true", "Set [inputs] keypad_pin"),
        (REAL + '[open_hours]\nweekly = "Mon-Fri 9-5"', "could be morning or evening"),
        (REAL + '[open_hours]\nweekly = "always"', "must name days or times"),
        ("lock = 3", "lock must be a section"),
        ("version = 2\n[novelty]\n" + SMALLEST, "Upgrade Edge Iris"),
        (SMALLEST.encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 200_000, "too large", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"no config file at .*absent\.toml"):
        load_config(tmp_path / "absent.toml")


def test_the_lock_can_be_found_in_a_file_with_a_slip_elsewhere(load):
    wiring = load(REAL_LOCK + "[camera]\nsauce = 1", load_wiring)
    assert (wiring.lock.pin, wiring.lock.unlock_level) == (17, Level.HIGH)


@pytest.mark.parametrize("line", ['address = "1"', 'baud = "9600"', 'secure = "True"'])
def test_a_number_or_a_switch_in_quotes_is_told_to_lose_them(tmp_path, line):
    (path := tmp_path / "door.toml").write_text(f"[panel]\n{line}")
    with pytest.raises(ConfigError, match="Write it without quotes"):
        load_config(path)
