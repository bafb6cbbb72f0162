"""The Pi's pins, through the kernel's GPIO character device."""

import errno
from pathlib import Path
from typing import TYPE_CHECKING

from edge_iris.door.config import Config, Driver, GpioConfig, Level
from edge_iris.door.hardware.pins import Input, Output
from edge_iris.errors import EdgeIrisError

if TYPE_CHECKING:
    from gpiod import LineRequest, LineSettings

DEVICES = Path("/dev")
# Chip numbers have changed between kernels; these labels (Pi 5, Pi 4) have not.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711")

Wire = tuple[int, Level]


class GpioError(EdgeIrisError):
    """A pin that cannot be opened."""


class GpioPins:
    """The controller's pins. Whatever is not fitted is ignored, and so is a simulated lock."""

    def __init__(self, config: Config) -> None:
        self._outputs = _fitted_outputs(config)
        self._inputs = _fitted_inputs(config)
        self._request = None
        if self._outputs or self._inputs:
            self._request = _request(
                config.gpio, dict(self._outputs.values()), dict(self._inputs.values())
            )

    def write(self, output: Output, on: bool) -> None:
        if self._request is not None and output in self._outputs:
            from gpiod.line import Value

            pin, _ = self._outputs[output]
            self._request.set_value(pin, Value.ACTIVE if on else Value.INACTIVE)

    def read(self) -> dict[Input, bool]:
        if self._request is None or not self._inputs:
            return {}
        values = self._request.get_values([pin for pin, _ in self._inputs.values()])
        return {name: bool(value) for name, value in zip(self._inputs, values, strict=True)}

    def close(self) -> None:
        if self._request is not None:
            with self._request:
                for output in Output:
                    self.write(output, False)
            self._request = None


def request_outputs(gpio: GpioConfig, on_levels: dict[int, Level]) -> "LineRequest":
    """Takes pins as outputs that start off. ACTIVE is on, whichever level that is."""
    return _request(gpio, on_levels, {})


def switch_off(config: Config) -> None:
    """Locks the door and switches the alarm and signals off, after the daemon has died."""
    if outputs := dict(_fitted_outputs(config).values()):
        request_outputs(config.gpio, outputs).release()


def switch_lights_off(config: Config) -> None:
    """The Pi's kernel can leave a pin driven after the process that held it was killed."""
    lights = config.lights
    wired = lights.left_pin, lights.right_pin, lights.white_pin
    if pins := [pin for pin in wired if pin is not None]:
        request_outputs(config.gpio, dict.fromkeys(pins, lights.on_level)).release()


def _fitted_outputs(config: Config) -> dict[Output, Wire]:
    lock, signal = config.lock, config.signal
    wires = {
        Output.LOCK: (lock.pin if lock.driver is Driver.GPIO else None, lock.unlock_level),
        Output.ALARM: (config.alarm.pin, config.alarm.on_level),
        Output.LIGHT: (signal.light_pin, signal.light_on_level),
        Output.BUZZER: (signal.buzzer_pin, signal.buzzer_on_level),
    }
    return {name: (pin, level) for name, (pin, level) in wires.items() if pin is not None and level}


def _fitted_inputs(config: Config) -> dict[Input, Wire]:
    inputs = config.inputs
    wires = {
        Input.EXIT_BUTTON: (inputs.exit_button_pin, inputs.exit_button_pressed_level),
        Input.KEYPAD: (inputs.keypad_pin, inputs.keypad_granted_level),
        Input.DOOR_CONTACT: (inputs.door_contact_pin, inputs.door_contact_open_level),
        Input.TAMPER: (inputs.tamper_pin, inputs.tamper_open_level),
        Input.FIRE: (inputs.fire_pin, inputs.fire_active_level),
    }
    return {name: (pin, level) for name, (pin, level) in wires.items() if pin is not None and level}


def _request(
    gpio: GpioConfig, outputs: dict[int, Level], inputs: dict[int, Level]
) -> "LineRequest":
    try:
        import gpiod
    except ImportError:
        raise GpioError(
            "GPIO pins need Linux and the gpiod package. Without them, set [lock] "
            'driver = "simulated" and leave every pin out of the config.'
        ) from None
    lines = _line_settings(outputs, inputs)
    pins = ", ".join(map(str, lines))
    try:
        return gpiod.request_lines(_find_chip(gpio), dict(lines.items()), consumer="edge-iris")
    except PermissionError:
        raise GpioError("This user may not use GPIO. Add it to the group gpio.") from None
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise GpioError(
                f"Another program or a running door holds GPIO {pins}, or one of them. "
                "`gpioinfo` shows which."
            ) from None
        raise GpioError(f"Cannot take GPIO {pins}: {error.strerror}.") from None
    except ValueError:
        raise GpioError(f"The GPIO chip does not have all of the pins {pins}.") from None


def _line_settings(
    outputs: dict[int, Level], inputs: dict[int, Level]
) -> dict[int, "LineSettings"]:
    from gpiod import LineSettings
    from gpiod.line import Bias, Direction, Value

    # The first value goes in the request: setting it afterwards would pulse an active-low relay.
    # The pull holds a pin off once its line is released, which makes it an input.
    return {
        pin: LineSettings(
            Direction.OUTPUT,
            active_low=level is Level.LOW,
            output_value=Value.INACTIVE,
            bias=Bias.PULL_UP if level is Level.LOW else Bias.PULL_DOWN,
        )
        for pin, level in outputs.items()
    } | {
        pin: LineSettings(Direction.INPUT, active_low=level is Level.LOW, bias=Bias.PULL_UP)
        for pin, level in inputs.items()
    }


def _find_chip(gpio: GpioConfig) -> str:
    import gpiod

    wanted = (gpio.chip,) if gpio.chip else HEADER_LABELS
    found = []
    for path in map(str, sorted(DEVICES.glob("gpiochip*"))):
        with gpiod.Chip(path) as chip:
            found.append(chip.get_info().label)
        if found[-1] in wanted:
            return path
    if not found:
        raise GpioError(
            'This computer has no GPIO chip. Without one, set [lock] driver = "simulated" and '
            "leave every pin out of the config."
        )
    raise GpioError(
        f"No GPIO chip is labelled {' or '.join(wanted)}. "
        f"Set [gpio] chip to one of: {', '.join(found)}."
    )
