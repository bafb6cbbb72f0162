"""A real Home Assistant, on the broker that `edge-iris broker` sets up, and a real daemon."""

# ruff: noqa: F811  (fixtures from another folder)

import json
import subprocess
import time

from edge_iris.door.hardware.pins import Input
from edge_iris.site.people.editing import rename
from tests.door.paired import visit_png
from tests.door.running import PATIENCE_SECONDS, SteeredCamera, wait_until
from tests.link.conftest import broker, daemon, front, run, started  # noqa: F401
from tests.link.rig import HOST, LinkInThread
from tests.system.debian import HERE, home_assistant

TEMPLATE = "{{ 6 * 7 }}"
AT_REST = {
    "binary_sensor.front_contact": "off",
    "binary_sensor.front_fault": "on",  # The camera is unplugged.
    "binary_sensor.front_fire": "off",
    "binary_sensor.front_forced_open": "off",
    "binary_sensor.front_held_open": "off",
    "binary_sensor.front_lock_state": "off",
    "binary_sensor.front_lockdown": "off",
    "binary_sensor.front_tamper": "off",
    "event.front_entry": "unknown",
}


class Home:
    def __init__(self, folder):
        folder.mkdir()
        (folder / "configuration.yaml").touch()
        self.log = folder / "log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [home_assistant(), "-I", HERE / "home_assistant_driver.py", folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def ask(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, self.log.read_text()
        return json.loads(answer)

    def states(self):
        return {entity: found["state"] for entity, found in self.ask("states").items()}

    def shows(self, entity, **wanted):
        def explain():
            return self.ask("states"), self.log.read_text()

        wait_until(lambda: wanted.items() <= self.ask("states").get(entity, {}).items(), explain)

    def close(self):
        self._process.communicate(timeout=PATIENCE_SECONDS)


def test_home_assistant_finds_follows_opens_and_forgets_a_door(
    site,
    broker,
    daemon,
    front,
    started,
    run,
    tmp_path,
):
    home, link = started(Home(tmp_path / "home")), started(LinkInThread(front)).wait_for_broker()
    login = {
        "set_ca_cert": "custom",
        "certificate_file": str(broker.config.with_name("ca.crt")),
        "set_client_cert": True,
        "client_cert_file": str(broker.config.with_name("home-assistant.crt")),
        "client_key_file": str(broker.config.with_name("home-assistant.key")),
    }
    form = {"broker": HOST, "port": broker.port, "other_settings": login}
    assert home.ask("connect", form) == "create_entry"
    assert home.states() == {}

    run("home-assistant site --on")
    wait_until(lambda: home.states() == AT_REST, lambda: (home.states(), home.log.read_text()))
    assert home.ask("devices") == ["front"]
    home.shows("binary_sensor.front_fault", parts=["camera"])
    daemon.pins.inputs[Input.DOOR_CONTACT] = True
    home.shows("binary_sensor.front_contact", state="on")
    home.shows("binary_sensor.front_forced_open", state="on")
    daemon.pins.inputs[Input.DOOR_CONTACT] = False
    daemon.press_exit()
    home.shows("event.front_entry", event_type="unlocked", reason="exit button")

    rename(site, "ada", TEMPLATE)
    run("home-assistant site --on --names --unlocking")
    home.shows("lock.front_lock", state="locked")
    camera = SteeredCamera(front.config_file.parent)
    (camera.folder / "ada.png").write_bytes(visit_png("ada"))
    camera.show("ada.png")
    home.shows("event.front_entry", event_type="unlocked", person=TEMPLATE)
    camera.show("nobody")
    home.shows("binary_sensor.front_fault", state="off")
    home.ask("call", "lock", "unlock", "lock.front_lock")
    daemon.events.next("unlocked", "administrator through Home Assistant")

    run("lockdown site")
    home.shows("binary_sensor.front_lockdown", state="on")
    time.sleep(1)  # The door takes an unlock that follows another at once for a flood.
    home.ask("call", "lock", "unlock", "lock.front_lock")
    home.shows("event.front_entry", reason="lockdown: administrator through Home Assistant")
    home.shows("lock.front_lock", state="locked")

    link.close()
    wait_until(lambda: set(home.states().values()) == {"unavailable"}, home.states)
    started(LinkInThread(front))
    home.shows("lock.front_lock", state="locked")
    run("home-assistant site --off")
    wait_until(lambda: (home.states(), home.ask("devices")) == ({}, []), home.states)
    assert "homeassistant.components.mqtt" not in home.log.read_text()
