"""The link beside a real daemon: its state, an unlock and a capture."""

import getpass

from edge_iris.door.hardware.pins import Input, SimulatedPins
from edge_iris.door.lockdown import set_at_door
from edge_iris.simulation.doorway import CONFIG
from edge_iris.site.doors import inbox
from edge_iris.site.history import history
from edge_iris.site.link.session import SiteLink
from edge_iris.site.logs.reading import audit_log
from tests.door import willing
from tests.door.running import CAMERA, DoorInThread, SteeredCamera, wait_until
from tests.link.rig import LinkInThread
from tests.site.samples import who_is

BY = f"administrator {getpass.getuser()}, over the link"


def test_the_site_sees_the_door_and_unlocks_it_once(site, broker, front, started, run, tmp_path):
    assert "does not answer, so nothing was sent" in run("unlock site front", fails=True).err
    front.configure(camera=CAMERA, inputs={"door_contact_pin": 22})
    started(LinkInThread(front)).wait_for_broker()
    assert "daemon is not running" in run("unlock site front", fails=True).err

    (camera := SteeredCamera(tmp_path)).show("unplugged")
    pins = SimulatedPins({Input.DOOR_CONTACT: False})
    daemon = started(DoorInThread(front.config, camera, pins))
    with SiteLink(site) as session:

        def state_with(condition):
            return wait_until(lambda: (s := session.presence("front").state) and condition(s) and s)

        state = state_with(lambda state: "camera" in state.faults)
        assert (state.locked, state.door_open, state.alarms) == (True, False, ())
        pins.inputs[Input.DOOR_CONTACT] = True
        assert state_with(lambda state: state.alarms).door_open
        wait_until(lambda: audit_log(site, events=["alarm"])[1])
        pins.inputs[Input.DOOR_CONTACT] = False

        assert 'Unlocked "front"' in run("unlock site FRONT").out
        [entry] = wait_until(lambda: audit_log(site, events=["unlocked"])[0])
        assert entry.reason == BY
        assert f'{getpass.getuser()} asked "front" to unlock' in [c.text for c in history(site)[0]]

        set_at_door(front.config, "a guard")
        state_with(lambda state: state.lockdown == ("door",))
        assert "in lockdown, set at the door" in run("unlock site front", fails=True).err
        daemon.close()
        wait_until(lambda: session.presence("front").state is None)
        assert session.presence("front").online
    assert len(daemon.events.of("unlocked")) == 1


def test_a_capture_from_the_pc_arrives_ready_to_enrol(site, broker, front, started, run):
    front.configure(
        camera=CAMERA | {"iris_pixels": CONFIG.camera.iris_pixels},
        lights={"left_pin": 5, "right_pin": 6, "white_pin": 7},
        liveness={"enabled": True},
    )
    daemon = started(DoorInThread(front.config, willing.open_doorway))
    started(LinkInThread(front)).wait_for_broker()
    daemon.events.next("ready")
    ran = run("capture site front 'Cy Young'")
    assert "Show the right eye" in ran.err
    assert daemon.events.next("capture")["reason"] == f"done ({BY})"
    run(ran.out.split("Next: edge-iris ")[1])
    assert (who_is(site, willing.LEFT_EYE), inbox.waiting(site)) == ("Cy Young", [])
