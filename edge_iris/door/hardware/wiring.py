"""What follows from the way a door is wired: which level unlocks, and what pins do at boot."""

from collections.abc import Iterator

from edge_iris.door.config import Config, Driver, Level

WHITE_LIGHT_PIN = 18  # As in the wiring diagram.

_LAST_PULLED_UP = 8
_SERIAL_OUTPUT = 14


def opposite(level: Level) -> Level:
    return Level.LOW if level is Level.HIGH else Level.HIGH


def pulling_in_unlocks(*, fail_safe: bool, normally_closed: bool) -> bool:
    """A fail-safe lock opens when its power is cut, which a relay does on its NC terminal."""
    return fail_safe == normally_closed


def power_on_level(pin: int) -> Level:
    """Where a Raspberry Pi holds a pin for the seconds before it has read config.txt."""
    return Level.HIGH if pin <= _LAST_PULLED_UP or pin == _SERIAL_OUTPUT else Level.LOW


def firmware_lines(config: Config) -> str:
    """Lines for config.txt that drive every output off long before the daemon starts.

    The pull is what holds a pin once its line is released, and becomes an input.
    """
    lines = ["# Written by Edge Iris from the config: the lock locked and all else off, from boot."]
    for name, pin, on_level in _outputs(config):
        if pin is not None and on_level is not None:
            off = "dl,pd" if on_level is Level.HIGH else "dh,pu"
            lines += [f"# {name}", f"gpio={pin}=op,{off}"]
    return "\n".join(lines) + "\n"


def _outputs(config: Config) -> Iterator[tuple[str, int | None, Level | None]]:
    if config.lock.driver is Driver.GPIO:
        yield "lock", config.lock.pin, config.lock.unlock_level
    yield "left infrared light", config.lights.left_pin, config.lights.on_level
    yield "right infrared light", config.lights.right_pin, config.lights.on_level
    yield "white light", config.lights.white_pin, config.lights.on_level
    yield "signal light", config.signal.light_pin, config.signal.light_on_level
    yield "buzzer", config.signal.buzzer_pin, config.signal.buzzer_on_level
    yield "alarm", config.alarm.pin, config.alarm.on_level
