"""The visitor's light and buzzer, which the door's own cues share with a panel's orders."""

import math

from edge_iris.door.cues import CuePlayer
from edge_iris.door.hardware.panel.messages import PanelSignal
from edge_iris.door.hardware.pins import Output, Pins


class LightAndBuzzer:
    """A panel's timed order comes first, then a cue, then the state in which the panel rests."""

    def __init__(self, pins: Pins) -> None:
        self.cues = CuePlayer()
        self._pins = pins
        self._shown = {Output.LIGHT: False, Output.BUZZER: False}
        self._timed: dict[Output, tuple[PanelSignal, float]] = {}
        self._resting: dict[Output, tuple[PanelSignal, float]] = {}

    def obey(self, signal: PanelSignal, now: float) -> bool:
        """Returns False for a resting state that the panel only repeats."""
        if signal.seconds is not None:
            self._timed[signal.output] = signal, now
        elif self._resting.get(signal.output, (None,))[0] != signal:
            self._resting[signal.output] = signal, now
        else:
            return False
        return True

    def show(self, now: float) -> None:
        cued = self.cues.light_and_buzzer(now)
        for (output, shown), cue in zip(self._shown.items(), cued, strict=True):
            on = _ordered(self._timed.get(output), now)
            if on is None:
                resting = _ordered(self._resting.get(output), now)
                on = cue if self.cues.playing(now) else bool(resting)
            if on != shown:
                self._shown[output] = on
                self._pins.write(output, on)


def _ordered(order: tuple[PanelSignal, float] | None, now: float) -> bool | None:
    if order is None:
        return None
    signal, since = order
    lasts = math.inf if signal.seconds is None else signal.seconds
    return signal.blink.at(now - since) if now - since < lasts else None
