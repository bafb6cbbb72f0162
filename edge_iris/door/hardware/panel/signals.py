"""A panel's orders to a reader's coloured LED and its buzzer, for a door with one plain light."""

from collections.abc import Iterator

from osdp import BuzzerControlCode, LEDColor, TemporaryLEDControlCode, commands

from edge_iris.door.hardware.panel.messages import Blink, PanelSignal
from edge_iris.door.hardware.pins import Output

_COUNT_SECONDS = 0.1
_OFF, _STEADY, _REFUSAL = Blink(0), Blink(1), Blink(0.2, 0.1)

ALL_OFF = tuple(
    PanelSignal(output, _OFF, seconds)
    for output in (Output.LIGHT, Output.BUZZER)
    for seconds in (None, 0)
)


def light_signals(command: commands.LED) -> Iterator[PanelSignal]:
    """Panels show red both at rest and to refuse. The first is shown dark, the second blinks."""
    if lasting := command.permanent:
        blink, colour = _blink(lasting, steady_red=_OFF)
        yield PanelSignal(Output.LIGHT, blink, None, f"{colour} light")
    if brief := command.temporary:
        if brief.control_code == TemporaryLEDControlCode.Cancel:
            yield PanelSignal(Output.LIGHT, _OFF, 0)
        else:
            blink, colour = _blink(brief, steady_red=_REFUSAL)
            seconds = brief.timer_count * _COUNT_SECONDS
            yield PanelSignal(Output.LIGHT, blink, seconds, f"{colour} light")


def buzzer_signals(command: commands.Buzzer) -> Iterator[PanelSignal]:
    yield from (signal for signal in ALL_OFF if signal.output is Output.BUZZER)
    if command.control_code == BuzzerControlCode.DefaultTone:
        blink = Blink(command.on_count * _COUNT_SECONDS, command.off_count * _COUNT_SECONDS)
        seconds = command.rep_count * (blink.on + blink.off) or None
        yield PanelSignal(Output.BUZZER, blink, seconds, "buzzer")


def _blink(
    order: commands.PermanentLEDParams | commands.TemporaryLEDParams, steady_red: Blink
) -> tuple[Blink, str]:
    both = (order.on_color, order.on_count), (order.off_color, order.off_count)
    phases = [(colour, count * _COUNT_SECONDS) for colour, count in both if count]
    phases.sort(key=lambda phase: phase[0] == LEDColor.Black)
    colour = phases[0][0] if phases else LEDColor.Black
    if colour == LEDColor.Black:
        return _OFF, "no"
    if phases[-1][0] != colour:
        return Blink(phases[0][1], phases[1][1]), f"blinking {colour.name.lower()}"
    return steady_red if colour == LEDColor.Red else _STEADY, colour.name.lower()
