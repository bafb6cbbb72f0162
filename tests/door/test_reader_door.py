"""The whole daemon as a panel's reader."""

import osdp
import pytest
from osdp import LEDColor, commands

from edge_iris.door.config import ConfigError
from edge_iris.door.hardware.pins import Input, Output
from edge_iris.door.ipc.socket import read_status
from edge_iris.protocol.card_number import Card
from edge_iris.protocol.rules import Person, Rules
from tests.door.control_panel import BenchPanel, Cable, as_reader
from tests.door.running import CAMERA, DoorInProcess, DoorInThread, wait_until

ADA, ADA_BITS = Person("ada", card=Card(12, 3456)), "00000110000001101100000001"


def outcomes(daemon):
    return [(e["event"], e["person"], e["reason"]) for e in daemon.events.of("unlocked", "denied")]


def test_files_wait_for_the_panel_and_only_a_granted_person_is_sent(door, closed_afterwards):
    cable = closed_afterwards(Cable(as_reader(door)))
    door.install(ADA, "bob")
    door.queue("stranger", "bob", "ada")
    daemon = closed_afterwards(DoorInProcess(door.config_file))
    daemon.events.next("fault", "panel: The panel is silent")
    wait_until(lambda: daemon.events.of("ready"))
    assert not outcomes(daemon)
    panel = closed_afterwards(BenchPanel(cable))
    assert daemon.join() == 0
    assert outcomes(daemon) == [
        ("denied", None, "not recognised"),
        ("denied", "bob", "no card number"),
        ("unlocked", "ada", "recognised"),
    ]
    assert panel.cards == [ADA_BITS]
    assert [e["reason"] for e in daemon.events.of("recovered")] == ["panel"]


def test_lockdown_and_rules_stop_reads(door, closed_afterwards, command):
    cable = closed_afterwards(Cable(as_reader(door)))
    door.queue("ada")
    for rules, reason in ((Rules(schedules=()), "not allowed"), (Rules(), "lockdown")):
        door.install(Person("ada", rules, card=ADA.card))
        daemon, panel = DoorInThread(door.config), closed_afterwards(BenchPanel(cable))
        closed_afterwards(daemon).events.next("denied", reason)
        daemon.join()
        panel.close()
        assert not panel.cards
        command("lockdown")


def test_the_panels_light_and_buzzer_and_the_doors_tamper_switch(
    door, closed_afterwards, no_scanner, command
):
    cable = closed_afterwards(Cable(as_reader(door, camera=CAMERA)))
    daemon = closed_afterwards(DoorInThread(door.config))
    panel = closed_afterwards(BenchPanel(cable)).wait_for_reader()
    outputs = daemon.pins.outputs
    for colour, lit in ((LEDColor.Green, True), (LEDColor.Red, False)):
        steady = commands.PermanentLEDParams(on_color=colour, on_count=1)
        panel.order(commands.LED(permanent=steady))
        wait_until(lambda lit=lit: outputs[Output.LIGHT] == lit)
    for code, on in (
        (osdp.BuzzerControlCode.DefaultTone, True),
        (osdp.BuzzerControlCode.Off, False),
    ):
        panel.order(commands.Buzzer(control_code=code, on_count=1))
        wait_until(lambda on=on: outputs[Output.BUZZER] == on)
    daemon.pins.inputs[Input.TAMPER] = True
    wait_until(lambda: panel.tampers == [True])
    wait_until(lambda: "secure channel" in read_status(door.config).panel)
    assert "Panel          connected, on the secure channel" in command("status")
    assert "The panel has the lock" in command("unlock", fails=True)


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"inputs": {"exit_button_pin": 0}}, "exit button is the panel's job"),
        ({"inputs": {"fire_pin": 6}}, "fire input is the panel's job"),
        ({"open_hours": {"weekly": "Mon 08:00-18:00"}}, "open hours is the panel's job"),
        ({"inputs": {"keypad_pin": 6}}, "keypad"),
        ({"panel": {"port": "/dev/ttyUSB0"}}, "must be a pseudo-terminal"),
        ({"panel": {"port": "panel.key"}}, "must be a pseudo-terminal"),
        ({"panel": {"address": 127}}, "address cannot be 127"),
        ({"panel": {"baud": 9000}}, "one of 9600, 19200"),
    ],
)
def test_what_a_reader_refuses_to_be_given(door, sections, cause):
    as_reader(door, **sections)
    with pytest.raises(ConfigError, match=cause):
        _ = door.config
