"""A GPIO chip in memory, in place of gpiod's C extension. All of gpiod above it is the real one."""

import errno
import os
import sys
from types import SimpleNamespace

import pytest

from edge_iris.door.hardware import gpio

if sys.platform == "linux":
    import gpiod
    from gpiod.line import Bias, Direction, Value


class FakeChip:
    """Levels are physical: True is 3.3 V. Like a Pi's, a released output stays driven."""

    def __init__(self, label="pinctrl-rp1", lines=54):
        self.label, self.lines = label, lines
        self.levels, self.pulls = {}, {}
        self.history = []  # (pin, level) for each time that an output was driven.
        self.held = {}
        self.error = None

    def driven(self, pin):
        """Each level that the pin has taken, repeats left out."""
        levels = [level for which, level in self.history if which == pin]
        return [level for i, level in enumerate(levels) if i == 0 or level != levels[i - 1]]

    def drive(self, pin, value):
        self.levels[pin] = (Value(value) is Value.ACTIVE) != self.held[pin].active_low
        self.history.append((pin, self.levels[pin]))

    def get_info(self):
        return gpiod.ChipInfo("gpiochip", self.label, self.lines)

    def get_line_name(self, offset):
        return f"GPIO{offset}"

    def request_lines(self, line_cfg, consumer, event_buffer_size):
        if code := self.error or (errno.EBUSY if self.held.keys() & line_cfg.lines else None):
            raise OSError(code, os.strerror(code))
        self.held |= line_cfg.lines
        for pin, settings in line_cfg.lines.items():
            self.pulls[pin] = settings.bias
            if settings.direction == Direction.OUTPUT.value:
                self.drive(pin, settings.output_value)
        return FakeRequest(self, list(line_cfg.lines))

    def close(self):
        pass


class FakeRequest:
    chip_name = "gpiochip"

    def __init__(self, chip, offsets):
        self.chip, self.offsets = chip, offsets

    def set_values(self, values):
        for pin, value in values.items():
            assert self.chip.held[pin].direction == Direction.OUTPUT.value
            self.chip.drive(pin, value)

    def get_values(self, offsets, values):
        for place, pin in enumerate(offsets):
            settings = self.chip.held[pin]
            level = self.chip.levels.get(pin, settings.bias == Bias.PULL_UP.value)
            values[place] = Value.ACTIVE if level != settings.active_low else Value.INACTIVE

    def release(self):
        for pin in self.offsets:
            del self.chip.held[pin]


class FakeLineConfig:
    def __init__(self):
        self.lines = {}

    def add_line_settings(self, offsets, settings):
        self.lines |= dict.fromkeys(offsets, settings)


@pytest.fixture
def chip(monkeypatch, tmp_path_factory):
    """The header's chip. It is gpiochip4, as on an early Pi 5 kernel, behind another one."""
    if sys.platform != "linux":
        pytest.skip("gpiod is for Linux")
    devices = tmp_path_factory.mktemp("dev")
    chips = {"gpiochip0": FakeChip("gpio-brcmstb@107d508500"), "gpiochip4": FakeChip()}
    for name in chips:
        (devices / name).touch()
    monkeypatch.setattr(gpio, "DEVICES", devices)
    monkeypatch.setattr(gpiod._ext, "Chip", lambda path: chips[path.rpartition("/")[2]])
    monkeypatch.setattr(gpiod._ext, "LineConfig", FakeLineConfig)
    monkeypatch.setattr(gpiod._ext, "LineSettings", SimpleNamespace)
    return chips["gpiochip4"]
