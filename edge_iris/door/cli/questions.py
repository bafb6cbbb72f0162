"""The questions of `setup`. Each answer goes into a TOML document, whose other lines stay."""

from typing import Any

import tomlkit
import typer

from edge_iris.door.config import Driver, Level
from edge_iris.door.hardware.wiring import (
    WHITE_LIGHT_PIN,
    opposite,
    power_on_level,
    pulling_in_unlocks,
)

# 0 and 1 are read for a HAT's memory at boot.
PINS = range(2, 28)

# The suggested pins are those of the wiring diagram in docs/install.md.
_LOCK_PIN = {Level.HIGH: 17, Level.LOW: 5}
_LIGHTS = (("left", 23), ("right", 24))
# Name, section, key of the pin, key of the level, suggested pin, whether most doors have one.
_OUTPUTS = (
    ("signal light", "signal", "light_pin", "light_on_level", 25, True),
    ("buzzer", "signal", "buzzer_pin", "buzzer_on_level", 12, True),
    ("alarm output", "alarm", "pin", "on_level", 16, False),
)
# Name, start of its keys, what it reports, suggested pin, whether most doors have one, and
# whether its switch usually closes to report it.
_INPUTS = (
    ("exit button", "exit_button", "pressed", 22, True, True),
    ("door contact", "door_contact", "open", 27, False, False),
    ("keypad or card reader", "keypad", "granted", 26, False, True),
    ("tamper switch", "tamper", "open", 13, False, False),
)


class Interview:
    """Where the document already has an answer, that is the one suggested."""

    def __init__(self, document: tomlkit.TOMLDocument) -> None:
        self._document = document
        self._first_time = "lock" not in document
        self._taken: dict[int, str] = {}

    @property
    def is_reader(self) -> bool:
        return str(self.known("lock", "driver")).lower() == Driver.PANEL

    def ask_everything(self) -> None:
        typer.echo("Pins are GPIO numbers, not places on the header. Enter takes the [suggestion].")
        self.ask_lock()
        self._ask_lights()
        typer.echo()
        for name, section, pin_key, level_key, pin, usual in _OUTPUTS:
            if self.fitted(name, section, pin_key, usual):
                level = self._level(f"  Level that turns the {name} on", section, level_key)
                self.pin(name, section, pin_key, pin, on_level=level)
        for name, stem, state, pin, usual, closes in _INPUTS:
            panels_job = self.is_reader and stem == "exit_button"
            if not panels_job and self.fitted(name, "inputs", f"{stem}_pin", usual):
                self._ask_switch(f"{stem}_{state}_level", state, closes)
                self.pin(name, "inputs", f"{stem}_pin", pin)

    def require_input(self, needed: str) -> None:
        for name, stem, state, pin, _, closes in _INPUTS:
            if stem == needed and self.known("inputs", f"{stem}_pin") is None:
                typer.echo(f"  That needs a {name}.")
                self._ask_switch(f"{stem}_{state}_level", state, closes)
                self.pin(name, "inputs", f"{stem}_pin", pin)

    def ask_lock(self) -> None:
        """Suggests only the pin, since a wrong guess at the rest would leave the door open."""
        self._taken = {pin: name for pin, name in self._taken.items() if name != "lock relay"}
        while True:
            typer.echo("\nWithout power a fail-secure lock stays locked; a fail-safe lock opens.")
            typer.echo("If an access panel works the lock, this door can be its OSDP reader.")
            kind = choose("Kind of lock", ("fail-secure", "fail-safe", Driver.PANEL.value))
            if kind == Driver.PANEL:
                self.table("lock")["driver"] = kind
                self.drop("lock", "pin")
                self.drop("lock", "unlock_level")
                return
            terminal = choose("Relay terminal that the lock is wired to", ("NO", "NC"))
            level = Level(choose("Level that pulls the relay in", tuple(Level)))
            if pulling_in_unlocks(fail_safe=kind == "fail-safe", normally_closed=terminal == "NC"):
                break
            typer.echo(
                "Wired so, the door is UNLOCKED whenever the Pi is off, booting or restarting. "
                f"On {'NO' if terminal == 'NC' else 'NC'} it would stay locked."
            )
            if typer.confirm("Is that what you want?"):
                level = opposite(level)
                break
        self.table("lock").update(driver=Driver.GPIO.value, unlock_level=level.value)
        self.pin("lock relay", "lock", "pin", _LOCK_PIN[level], on_level=level)

    def _ask_white_light(self) -> None:
        while not typer.confirm("Fitted: a white LED, for the pupil's reflex?", default=True):
            typer.echo("Without it, A PRINTED CONTACT LENS OPENS THE DOOR.")
            if typer.confirm("Test glints alone?"):
                self.table("liveness")["reflex"] = False
                self.table("lights").pop("white_pin", None)
                return
        self.drop("liveness", "reflex")
        level = Level(str(self.known("lights", "on_level") or Level.HIGH))
        self.pin("white LED", "lights", "white_pin", WHITE_LIGHT_PIN, level)

    def _ask_lights(self) -> None:
        typer.echo()
        while not typer.confirm("Fitted: two infrared lights, switched separately?", default=True):
            typer.echo("Without them there is no liveness, and A PHOTOGRAPH OPENS THE DOOR.")
            if typer.confirm("Turn liveness off?"):
                self.table("liveness")["enabled"] = False
                for key in ("left_pin", "right_pin", "white_pin"):
                    self.drop("lights", key)
                return
        self.drop("liveness", "enabled")
        level = self._level("  Level that turns a light on", "lights", "on_level")
        for side, pin in _LIGHTS:
            self.pin(f"light on the visitor's {side}", "lights", f"{side}_pin", pin, level)
        self._ask_white_light()

    def _ask_switch(self, key: str, state: str, closes: bool) -> None:
        if known := self.known("inputs", key):
            closes = Level(known) is Level.LOW
        question = f'  To report "{state}", its switch to ground'
        answer = choose(question, ("closes", "opens"), "closes" if closes else "opens")
        self.table("inputs")[key] = (Level.LOW if answer == "closes" else Level.HIGH).value

    def fitted(self, name: str, section: str, key: str, usual: bool) -> bool:
        suggestion = usual if self._first_time else self.known(section, key) is not None
        fitted = typer.confirm(f"Fitted: {name}?", default=suggestion)
        if not fitted:
            self.drop(section, key)
        return fitted

    def _level(self, question: str, section: str, key: str) -> Level:
        suggestion = str(self.known(section, key) or Level.HIGH)
        level = Level(choose(question, tuple(Level), suggestion))
        self.table(section)[key] = level.value
        return level

    def pin(
        self, name: str, section: str, key: str, usual: int, on_level: Level | None = None
    ) -> None:
        while True:
            suggestion = str(self.known(section, key) or usual)
            answer = typer.prompt(f"  GPIO of the {name}", suggestion)
            number = answer.lower().strip().removeprefix("gpio").removeprefix("bcm").strip()
            pin = next((pin for pin in PINS if str(pin) == number.lstrip("0")), None)
            if pin is None:
                typer.echo(f"  Give a GPIO number from {PINS[0]} to {PINS[-1]}.")
            elif pin in self._taken:
                typer.echo(f"  GPIO {pin} is already the {self._taken[pin]}.")
            elif power_on_level(pin) is not on_level or _accept_boot_level(name, pin):
                break
        self._taken[pin] = name
        self.table(section)[key] = pin

    def known(self, section: str, key: str) -> Any:
        return self._document.get(section, {}).get(key)

    def drop(self, section: str, key: str) -> None:
        self._document.get(section, {}).pop(key, None)

    def table(self, section: str) -> Any:
        return self._document.setdefault(section, tomlkit.table())


def _accept_boot_level(name: str, pin: int) -> bool:
    level = power_on_level(pin)
    better = "9 to 13 or 16 to 27" if level is Level.HIGH else "4 to 8"
    typer.echo(
        f"  The Pi holds GPIO {pin} {level} at power-on, which can set off the {name} for some "
        f"seconds. GPIO {better} would not."
    )
    return typer.confirm(f"  Use GPIO {pin} all the same?")


def choose(question: str, options: tuple[str, ...], suggestion: str | None = None) -> str:
    while True:
        answer = typer.prompt(f"{question} ({' or '.join(options)})", suggestion)
        for option in options:
            if "-".join(answer.lower().split()) == option.lower():
                return option
        typer.echo(f"Type {' or '.join(options)}.")
