"""What the reader's thread tells the controller."""

from dataclasses import dataclass

from edge_iris.door.hardware.pins import Output

READ_SECONDS = 2.0  # A later read could open the door for whoever stands there next.

NOT_TAKEN = f"the panel did not take the read within {READ_SECONDS:g} s"
UNCONFIRMED = "the read was sent, but the panel did not confirm it"


@dataclass(frozen=True, slots=True)
class PanelLink:
    """`fault` says why the panel is not connected, and is None while it is."""

    fault: str | None


@dataclass(frozen=True, slots=True)
class ReadSettled:
    """Sent once for every card read. `failure` is None if the panel received it."""

    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Blink:
    """On, then off, over and over. In seconds."""

    on: float
    off: float = 0.0

    def at(self, elapsed: float) -> bool:
        return self.on > 0 and elapsed % (self.on + self.off) < self.on


@dataclass(frozen=True, slots=True)
class PanelSignal:
    """The panel's order to the light or buzzer: for `seconds`, or until the next order."""

    output: Output
    blink: Blink
    seconds: float | None
    words: str = ""


PanelMessage = PanelLink | ReadSettled | PanelSignal
