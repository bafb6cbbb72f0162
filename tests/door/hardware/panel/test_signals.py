"""From a panel's command to the pins."""

import pytest
from osdp import LEDColor, TemporaryLEDControlCode, commands

from edge_iris.door.controller.light_and_buzzer import LightAndBuzzer
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.panel.signals import buzzer_signals, light_signals
from edge_iris.door.hardware.pins import Output, SimulatedPins

RED, GREEN, BLACK = LEDColor.Red, LEDColor.Green, LEDColor.Black


def tenths(*orders, cue=None, output=Output.LIGHT):
    signals, shown = LightAndBuzzer(pins := SimulatedPins()), ""
    for order in orders:
        for signal in (light_signals if output is Output.LIGHT else buzzer_signals)(order):
            signals.obey(signal, 0)
    if cue:
        signals.cues.play(cue, 0)
    for tenth in range(12):
        signals.show(tenth / 10 + 0.05)
        shown += ".#"[pins.outputs[output]]
    return shown


def for_a_while(on_color, on_count, off_color=BLACK, off_count=0, timer_count=8):
    return commands.LED(temporary=commands.TemporaryLEDParams(**locals()))


def for_good(on_color, on_count=1):
    return commands.LED(permanent=commands.PermanentLEDParams(**locals()))


CANCEL = commands.LED(
    temporary=commands.TemporaryLEDParams(control_code=TemporaryLEDControlCode.Cancel)
)


@pytest.mark.parametrize(
    ("orders", "shown"),
    [
        ([for_good(RED), for_a_while(GREEN, 1)], "########...."),
        ([for_good(RED), for_a_while(RED, 1)], "##.##.##...."),
        ([for_good(GREEN), for_a_while(RED, 1, BLACK, 2)], "#..#..#.####"),
        ([for_a_while(RED, 2, GREEN, 2)], "##..##......"),
        ([for_a_while(BLACK, 0, GREEN, 1)], "########...."),
        ([for_a_while(GREEN, 1), CANCEL], "............"),
    ],
)
def test_the_light(orders, shown):
    assert tenths(*orders) == shown


def test_a_cue_comes_before_the_resting_state_and_after_a_timed_order():
    assert tenths(for_good(GREEN), cue=Cue.CLOSER) == "#####.....##"
    assert tenths(for_a_while(GREEN, 1), cue=Cue.CLOSER) == "########...."


@pytest.mark.parametrize(("repeats", "shown"), [(2, "#..#........"), (0, "#..#..#..#..")])
def test_the_buzzer(repeats, shown):
    beeps = commands.Buzzer(on_count=1, off_count=2, rep_count=repeats)
    assert tenths(beeps, output=Output.BUZZER) == shown
