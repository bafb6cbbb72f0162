"""The door's wires by name, and a stand-in for them where there is no hardware."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

DEBOUNCE_SECONDS = 0.015


class Input(StrEnum):
    """An input is True when it is pressed, granting, open or active."""

    EXIT_BUTTON = "exit button"
    KEYPAD = "keypad"
    DOOR_CONTACT = "door contact"
    TAMPER = "tamper switch"
    FIRE = "fire input"


class Output(StrEnum):
    """Switching the lock on unlocks the door."""

    LOCK = "lock"
    ALARM = "alarm"
    LIGHT = "light"
    BUZZER = "buzzer"


class Pins(Protocol):
    """No method may wait: the controller calls them in its tick."""

    def write(self, output: Output, on: bool) -> None: ...

    def read(self) -> dict[Input, bool]:
        """The state of each input that is fitted."""

    def close(self) -> None:
        """Switches every output off."""


@dataclass
class SimulatedPins:
    inputs: dict[Input, bool] = field(default_factory=dict)
    outputs: dict[Output, bool] = field(default_factory=lambda: dict.fromkeys(Output, False))

    def write(self, output: Output, on: bool) -> None:
        self.outputs[output] = on

    def read(self) -> dict[Input, bool]:
        return dict(self.inputs)

    def close(self) -> None:
        self.outputs.update(dict.fromkeys(Output, False))


class Debouncer:
    """Reports a change once it has lasted.

    It compares levels and ignores no stretch of time, so however a switch chatters, the state
    reported ends as the true one.
    """

    def __init__(self, settled: dict[Input, bool]) -> None:
        self.settled = dict(settled)
        self._differs_since: dict[Input, float] = {}

    def changes(self, levels: dict[Input, bool], now: float) -> list[tuple[Input, bool]]:
        changed = []
        for name, level in levels.items():
            if level == self.settled.get(name, False):
                self._differs_since.pop(name, None)
            elif now - self._differs_since.setdefault(name, now) >= DEBOUNCE_SECONDS:
                del self._differs_since[name]
                self.settled[name] = level
                changed.append((name, level))
        return changed
