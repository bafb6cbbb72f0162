"""How a door is wired in the emulator, and how to ask after it."""

import json
from contextlib import closing, contextmanager

from tests.system.virtual_pi import CHIP, VirtualPi

UNIT = "edge-iris-door"
LOCK, EXIT_BUTTON, LIGHT, WHITE_LED = 17, 22, 12, 18
WIRING = f"""
gpio.chip = "{CHIP}"
lock = {{ driver = "gpio", pin = {LOCK}, unlock_level = "high", open_seconds = 2 }}
lights = {{ left_pin = 20, right_pin = 21 }}
inputs.exit_button_pin = {EXIT_BUTTON}
signal.light_pin = {LIGHT}
"""
CONFIG = "/etc/edge-iris/door.toml"


@contextmanager
def booted(sd_card, folder):
    with closing(VirtualPi(sd_card, folder)) as pi:
        pi.wait_for_boot()
        yield pi


def show(pi, name):
    return pi.run(f"systemctl show --value --property {name} {UNIT}")


def status(pi):
    return json.loads(pi.run("edge-iris-door status --json"))


def assert_the_link_runs(pi):
    state = pi.run("systemctl show --property ActiveState,NRestarts edge-iris-link")
    assert set(state.split()) == {"ActiveState=active", "NRestarts=0"}, pi.journal()
