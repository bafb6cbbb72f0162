"""What the reader's thread tells the controller."""

from dataclasses import dataclass

from edge_iris.door.hardware.pins import Output

READ_SECONDS = 2.0  # Any later, and the panel would open for whoever stands there next.

NOT_TAKEN = f"the panel did not take the read within {READ_SECONDS:g} s"
UNCONFIRMED = "the read was sent, but the panel did not confirm it"


@dataclass(frozen=True, slots=True)
class PanelLink:
    """The panel is polling, over the secure channel if that is required, or else why it is not."""

    fault: str | None


@dataclass(frozen=True, slots=True)
class ReadSettled:
    """Follows every read, once. With no `failure` the panel has it."""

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
    """The panel's order to the light or buzzer: for `seconds`, or with None until its next."""

    output: Output
    blink: Blink
    seconds: float | None
    words: str = ""


PanelMessage = PanelLink | ReadSettled | PanelSignal
