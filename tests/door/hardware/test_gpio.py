import errno

import pytest

from edge_iris.door.hardware import gpio
from edge_iris.door.hardware.gpio import GpioError, GpioPins, switch_lights_off
from edge_iris.door.hardware.pins import Input, Output
from tests.door.running import CAMERA

LOCK = 17


def wire(door, unlock_level="high", **sections):
    lock = {"driver": "gpio", "pin": LOCK, "unlock_level": unlock_level}
    door.configure(camera=CAMERA, lock=lock, **sections)
    return door.config


@pytest.mark.parametrize(("unlock_level", "locked"), [("high", False), ("low", True)])
def test_neither_polarity_of_relay_is_pulsed_by_a_start_or_a_stop(door, chip, unlock_level, locked):
    config = wire(door, unlock_level)
    GpioPins(config).close()
    assert chip.driven(LOCK) == [locked]
    pins = GpioPins(config)
    pins.write(Output.LOCK, True)
    pins.close()
    assert chip.driven(LOCK) == [locked, not locked, locked]
    assert not chip.held


def test_inputs_are_pulled_up_so_a_cut_wire_is_an_alarm_and_never_a_press(door, chip):
    inputs = {"exit_button_pin": 5, "keypad_pin": 6, "door_contact_pin": 12, "tamper_pin": 13}
    pins = GpioPins(wire(door, inputs=inputs))
    assert [name for name, on in pins.read().items() if on] == [Input.DOOR_CONTACT, Input.TAMPER]
    chip.levels |= dict.fromkeys(inputs.values(), False)
    assert [name for name, on in pins.read().items() if on] == [Input.EXIT_BUTTON, Input.KEYPAD]


@pytest.mark.parametrize(("level", "when_cut"), [("high", True), ("low", False)])
def test_the_fire_inputs_level_decides_what_a_cut_wire_does(door, chip, level, when_cut):
    pins = GpioPins(wire(door, inputs={"fire_pin": 6, "fire_active_level": level}))
    assert pins.read() == {Input.FIRE: when_cut}
    chip.levels[6] = False
    assert pins.read() == {Input.FIRE: not when_cut}


def test_each_output_has_its_own_pin_and_level(door, chip):
    signal = {"light_pin": 20, "buzzer_pin": 21, "buzzer_on_level": "low"}
    pins = GpioPins(wire(door, signal=signal, alarm={"pin": 0}))
    assert chip.levels == {LOCK: False, 0: False, 20: False, 21: True}
    pins.write(Output.BUZZER, True)
    pins.write(Output.ALARM, True)
    assert chip.levels == {LOCK: False, 0: True, 20: False, 21: False}


@pytest.mark.parametrize(("on_level", "pull"), [("high", "PULL_DOWN"), ("low", "PULL_UP")])
def test_every_output_is_pulled_toward_off(door, chip, on_level, pull):
    from gpiod.line import Bias

    lights = {"left_pin": 23, "right_pin": 24, "white_pin": 18, "on_level": on_level}
    config = wire(door, on_level, alarm={"pin": 16, "on_level": on_level}, lights=lights)
    GpioPins(config).close()
    switch_lights_off(config)
    assert chip.pulls == dict.fromkeys([LOCK, 16, 23, 24, 18], Bias[pull].value)
    assert set(chip.levels.values()) == {on_level == "low"}


def test_a_simulated_lock_drives_no_pin_even_if_one_is_named(door, chip):
    door.configure(lock={"pin": LOCK, "unlock_level": "high"})
    GpioPins(door.config).write(Output.LOCK, True)
    assert not chip.history


def test_the_chip_is_found_by_label(door, chip):
    chip.label = "another"
    with pytest.raises(GpioError, match=r"Set \[gpio\] chip to one of: gpio-brcm.*, another"):
        GpioPins(wire(door))
    GpioPins(wire(door, gpio={"chip": "another"}))
    assert LOCK in chip.held


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ({"error": errno.EBUSY}, "holds GPIO 17"),
        ({"error": errno.EACCES}, "group gpio"),
        ({"error": errno.EIO}, "Cannot take GPIO 17"),
        ({"lines": 8}, "does not have all of the pins 17"),
    ],
)
def test_a_pin_that_cannot_be_had_is_explained(door, chip, trouble, message):
    vars(chip).update(trouble)
    with pytest.raises(GpioError, match=message):
        GpioPins(wire(door))


def test_no_chip_is_an_error_and_not_a_quiet_simulation(door, chip, monkeypatch, tmp_path):
    monkeypatch.setattr(gpio, "DEVICES", tmp_path)
    with pytest.raises(GpioError, match="no GPIO chip"):
        GpioPins(wire(door))
