import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.config import Level, LightsConfig
from edge_iris.door.hardware.camera import CameraError, Frame
from edge_iris.door.hardware.lights import GpioSwitch, Lights
from edge_iris.door.scanner.doorway import open_doorway
from edge_iris.simulation.doorway import CONFIG
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.picture import WholePicture


class Bench:
    time, lamp = 0.0, None

    def __init__(self):
        self.lights = Lights(self, lambda: self.time)

    def set(self, lamp):
        self.lamp = lamp

    def hold(self, lamp, seconds):
        """Asks for a lamp ten times a second, and returns for how long it shone."""
        shone = 0
        for _ in range(seconds * 10):
            self.lights.shine(lamp)
            shone += self.lamp is not None
            self.time += 0.1
        return shone / 10


def test_lamps_shine_freely_for_a_minute_and_then_half_of_the_time():
    bench = Bench()
    bench.hold(None, 1000)  # A long rest saves up no more than a short one.
    assert bench.hold(Lamp.LEFT, 59) == 59
    assert bench.hold(Lamp.LEFT, 601) == pytest.approx(301, abs=0.2)
    bench.hold(None, 61)
    assert bench.hold(Lamp.RIGHT, 59) == 59


def test_a_frame_exposed_across_a_switch_has_no_step_even_under_one_lamp():
    bench = Bench()
    bench.hold(Lamp.LEFT, 1)
    image = WholePicture(np.zeros((1, 1), np.uint8))
    assert bench.lights.step_of(Frame(image, 0.32, 0.38, 1)).lamp is Lamp.LEFT
    assert bench.lights.step_of(Frame(image, 0.38, 0.42, 1)) is None


@pytest.mark.parametrize("on", [True, False])
def test_pins_start_off_and_light_one_at_a_time(chip, on):
    switch = GpioSwitch(replace(CONFIG, lights=LightsConfig(5, 6, Level.HIGH if on else Level.LOW)))
    assert chip.history == [(5, not on), (6, not on)]
    for lamp, lit in ((Lamp.LEFT, [5]), (Lamp.RIGHT, [6]), (None, [])):
        switch.set(lamp)
        assert [pin for pin in (5, 6) if chip.levels[pin] == on] == lit


def test_the_white_led_starts_off_and_is_switched_apart_from_the_lamps(chip):
    switch = GpioSwitch(replace(CONFIG, lights=LightsConfig(5, 6, white_pin=7)))
    assert not chip.levels[7]
    switch.set_white(True)
    switch.set(Lamp.LEFT)
    assert chip.levels == {5: True, 6: False, 7: True}
    Lights(switch, float).close()
    assert not any(chip.levels.values())


def test_a_single_lamp_serves_for_both(chip):
    GpioSwitch(replace(CONFIG, lights=LightsConfig(left_pin=5))).set(Lamp.RIGHT)
    assert chip.levels == {5: True}


def test_a_lamp_left_on_goes_out_even_if_the_camera_is_missing(chip, picamera):
    chip.levels[CONFIG.lights.left_pin], picamera.plugged_in = True, False
    with pytest.raises(CameraError):
        open_doorway(CONFIG)
    assert not any(chip.levels.values())
    assert not chip.held


def test_closing_gives_back_pins_and_camera(chip, picamera):
    open_doorway(CONFIG).close()
    assert picamera.closed
    assert not chip.held
