"""Times the link, with a real Mosquitto on loopback. Linux only.

    python -m benchmarks.link [--sizes 3x100 50x1000 1x10000] [--repeats 3]

A revocation is timed from the start of the process `edge-iris revoke` until every door refuses:
its daemon has logged that its scanner uses the new bundle. Up to 3 doors are real, each a daemon,
its scanner and `edge-iris-door link`, on a simulated camera and pins. The others are simulated:
they run the real link, several in one process, with no daemon, and count once the bundle is
installed. All share this computer, and people's templates are made up.

An alarm is timed from the tamper switch's opening until it is in the log of a site that is open,
as at the desk. The relock is timed while the first door's link is flooded. Exits 1 on any miss.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np

from benchmarks.crowd import rendered_eye
from benchmarks.door_relock import OPEN_SECONDS, TimedPins
from edge_iris.door.exchange.installed import open_installed, signed_header
from edge_iris.door.hardware.pins import Input
from edge_iris.protocol.link.dialogue import LogMark, Query
from edge_iris.protocol.link.envelope import Envelope, Topics
from edge_iris.protocol.link.mqtt import BrokerError
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.doors.pairing import pair
from edge_iris.site.gallery.eyes import store_eye
from edge_iris.site.link.delivery import deliver
from edge_iris.site.link.mosquitto import write_broker
from edge_iris.site.link.session import SiteLink
from edge_iris.site.people.editing import add_person
from edge_iris.site.site import Site
from edge_iris.vision.encoding.template import records_of
from tests.door.running import CAMERA, DoorInThread, SteeredCamera, wait_until
from tests.link.rig import HOST, PC_COMMAND, LinkInProcess, LinkInThread, Mosquitto, free_port
from tests.site.doors.doorside import Doorside

PASSPHRASE = "a benchmark's passphrase"
REVOKE_SECONDS = {"3x100": 3, "50x1000": 30, "1x10000": 15}
ALARM_SECONDS, MEMORY_MB, RELOCK_MS = 1, 100, 100
REAL_DOORS, DOORS_A_PROCESS = 3, 12
ALARMS = UNLOCKS = 10

spawn = multiprocessing.get_context("spawn")


def fill(site, people):
    """Each eye has random bits under one rendered eye's lids, so no two look alike."""
    records, rng = records_of([rendered_eye(0)]).repeat(2 * people), np.random.default_rng(0)
    planes = records["planes"]
    usable = planes[:, 0] | planes[:, 1]
    signs = rng.integers(256, size=usable.shape, dtype=np.uint8)
    planes[:, 0], planes[:, 1] = usable & signs, usable & ~signs
    templates = (record.tobytes() for record in records)
    with site.transaction():
        for number in range(people):
            person = add_person(site, f"Person {number}")
            for side in ("left", "right"):
                store_eye(site, person.id, side, next(templates))


def fit(site, folder, name):
    door = Doorside(folder / name, pair(site, name, everyone=True).key)
    door.configure(
        door={"name": name},
        camera=CAMERA,
        lock={"open_seconds": OPEN_SECONDS},
        inputs={"exit_button_pin": 20, "tamper_pin": 21},
        alarm={"min_seconds": 0},
        scanner={"silent_seconds": 60, "start_seconds": 300},
    )
    return door


def run_daemon(door, pipe):
    """Does what `pipe` asks at the door, and answers with a time."""
    camera, pins = SteeredCamera(door.config_file.parent), TimedPins()
    camera.show("nobody")
    pins.inputs[Input.TAMPER] = False
    with closing(DoorInThread(door.config, camera, pins)) as daemon, suppress(EOFError):
        while True:
            match pipe.recv():
                case ("next", event, containing):
                    pipe.send(daemon.events.next(event, containing)["monotonic"])
                case ("tamper", opened):
                    pins.inputs[Input.TAMPER] = opened
                    pipe.send(time.monotonic())
                case ("exit",):
                    daemon.press_exit()
                    pipe.send(pins.locked_at - pins.unlocked_at - OPEN_SECONDS)


def run_links(doors, pipe):
    for door in doors:
        LinkInThread(door)
    with suppress(EOFError):
        pipe.recv()


def start(stack, work, argument):
    near, far = spawn.Pipe()
    process = spawn.Process(target=work, args=[argument, far])
    process.start()
    stack.callback(process.join)
    stack.callback(near.close)
    return lambda *request: near.send(request) or near.recv()


def time_revocation(site, name, doors, daemons):
    """Seconds until the last door refuses and until the command ends, and of its CPU."""
    began, cpu = time.monotonic(), os.times().children_user + os.times().children_system
    ran = subprocess.run(
        [*PC_COMMAND, "revoke", site.path, name],
        env=os.environ | {"EDGE_IRIS_PASSPHRASE": PASSPHRASE},
        capture_output=True,
        text=True,
        check=True,
    )
    ended, refusing = time.monotonic(), []
    cpu = os.times().children_user + os.times().children_system - cpu
    assert "may still admit" not in ran.stdout, ran.stdout
    for door, daemon in zip(doors, daemons, strict=False):
        refusing.append(daemon("next", "bundle", f"serial {signed_header(door.config).serial},"))
    for door in doors:
        assert name not in {each.name for each in open_installed(door.config).owners}
        installed = door.config.bundle_file.stat().st_ctime
        refusing.append(installed - time.time() + time.monotonic())
    return max(refusing) - began, ended - began, cpu


def time_alarms(site, daemon):
    arrived, seconds = threading.Event(), []
    with SiteLink(site, lambda news: news.collected.alarms and arrived.set()) as session:
        session.call_the_roll()
        for _ in range(ALARMS):
            time.sleep(0.5)
            arrived.clear()
            began = daemon("tamper", True)
            assert arrived.wait(60)
            seconds.append(time.monotonic() - began)
            daemon("tamper", False)
            daemon("next", "alarm cleared", "")
    return seconds


def relocks_in_a_flood(site, door, daemon):
    """Replayed questions, which the link must answer, and noise of the largest size."""
    key, stop = site.door_key(door), threading.Event()
    topic = Topics(key.key_id).questions
    payloads = [Envelope(key).wrap(topic, Query(b"", 0, LogMark()))] * 50 + [bytes(10**6)]

    def flood():
        while not stop.is_set():
            for payload in payloads:
                with suppress(BrokerError):
                    session.connection.publish(topic, payload)

    with SiteLink(site) as session:
        session.require_broker()
        (flooding := threading.Thread(target=flood)).start()
        late = [time.sleep(0.2) or 1000 * daemon("exit") for _ in range(UNLOCKS)]
        stop.set()
        flooding.join()
    return late


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text(encoding="ascii")
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure(folder, size, repeats):
    """Yields rows: what, the figures, the unit and the target."""
    count, people = map(int, size.split("x"))
    with ExitStack() as stack:
        site, port = stack.enter_context(Site.create(folder / "site", PASSPHRASE)), free_port()
        fill(site, people)
        config = write_broker(site, HOST, port, folder / "broker")
        broker = stack.enter_context(closing(Mosquitto(config, port)))
        doors = [fit(site, folder, f"door {number}") for number in range(count)]
        for door in doors:
            door.config.door.state_dir.mkdir()
            export_to_file(site, door.config.door.name, door.config.bundle_file)
        real, simulated = doors[:REAL_DOORS], doors[REAL_DOORS:]
        daemons = [start(stack, run_daemon, door) for door in real]
        links = [stack.enter_context(closing(LinkInProcess(door))) for door in real]
        for first in range(0, len(simulated), DOORS_A_PROCESS):
            start(stack, run_links, simulated[first : first + DOORS_A_PROCESS])
        for daemon in daemons:
            daemon("next", "ready", "")
        with SiteLink(site) as session:
            wait_until(lambda: len(deliver(session, wait=60, collect=True).confirmed) == count)

        timed = [time_revocation(site, f"Person {n}", doors, daemons) for n in range(repeats)]
        yield (
            "revoke to refused at every door",
            [t[0] for t in timed],
            "s",
            REVOKE_SECONDS.get(size),
        )
        yield "revoke to the command's end", [t[1] for t in timed], "s", None
        yield "the command's CPU", [t[2] for t in timed], "s", None
        yield "an alarm to the site", time_alarms(site, daemons[0]), "s", ALARM_SECONDS
        yield "the broker's peak memory", [peak_megabytes(broker.process)], "MB", None
        late = relocks_in_a_flood(site, "door 0", daemons[0])
        yield "the relock's lateness in a flood", late, "ms", RELOCK_MS
        yield "the link's peak memory", [peak_megabytes(links[0].process)], "MB", MEMORY_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", default=list(REVOKE_SECONDS), metavar="DOORSxPEOPLE")
    parser.add_argument("--repeats", type=int, default=3)
    options, missed = parser.parse_args(), False
    for size in options.sizes:
        print(f"{size + ' (doors x people)':40}{'median':>8}{'worst':>8}{'target':>8}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for what, figures, unit, target in measure(Path(folder), size, options.repeats):
                miss = target is not None and max(figures) > target
                missed |= miss
                numbers = f"{statistics.median(figures):8.2f}{max(figures):8.2f}{target or '':>8}"
                print(f"  {f'{what}, {unit}':38}{numbers}{'  MISSED' * miss}", flush=True)
    print(f"Load {os.getloadavg()[0]:.1f} on {len(os.sched_getaffinity(0))} cores")
    return missed


if __name__ == "__main__":
    sys.exit(main())
