"""Sends many visitors through `edge-iris-door run`, and watches for growth. Linux only.

    python -m benchmarks.door_soak [--visits 10000]

Of every ten visitors four are owners, four strangers, one a bare wall and one a broken file. A new
bundle arrives after each tenth of the run. Exits 1 on a wrong outcome or on growth.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from benchmarks.door_footprint import megabytes
from edge_iris.images.pictures import encode_png
from edge_iris.simulation.rooms import render_no_eye
from tests.door.paired import PairedDoor, visit_png
from tests.door.running import DoorInProcess, scanner_pid

ROUND = ["ada", "stranger", "bob", "stranger", "wall", "ada", "stranger", "bob", "stranger", "cut"]
OWNERS = ("ada", "bob")
SAMPLES = 10
FLAT_MB = 5.0  # Growth allowed after the first sample.
LOG_EVENTS = 1000  # So that the log reaches its bound early in the run.


def line_up(door: PairedDoor, visits: int) -> list[str]:
    pictures = {name: visit_png(name) for name in (*OWNERS, "stranger")}
    pictures |= {"wall": encode_png(render_no_eye(1, (640, 480))), "cut": visit_png("ada")[:5000]}
    for name, data in pictures.items():
        (door.folder / f"{name}.png").write_bytes(data)
    names = list(islice(cycle(ROUND), visits))
    for place, name in enumerate(names):
        (door.config.camera.folder / f"{place:07}.png").symlink_to(door.folder / f"{name}.png")
    return names


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visits", type=int, default=10_000)
    visits = parser.parse_args().visits
    with tempfile.TemporaryDirectory() as folder:
        door = PairedDoor(Path(folder))
        door.configure(lock={"open_seconds": 0.001}, log={"max_events": LOG_EVENTS})
        door.install(*OWNERS)
        # The extra visitors keep the daemon alive for its last sample.
        names = line_up(door, visits + 200)
        print("  visits  controller MB  scanner MB  open files  log kB")
        samples, seen = [], 0
        with closing(DoorInProcess(door.config_file)) as daemon:
            daemon.events.next("ready")
            pids = daemon.process.pid, scanner_pid(door.config)
            for sample in range(1, SAMPLES + 1):
                while seen < sample * visits // SAMPLES:
                    seen = int(daemon.events.next("denied")["image"].removesuffix(".png")) + 1
                samples.append([megabytes(pid, "VmRSS") for pid in pids])
                files = sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids)
                log = door.config.log_file.stat().st_size / 1000
                print(f"{seen:8}{samples[-1][0]:15.1f}{samples[-1][1]:12.1f}{files:12}{log:8.0f}")
                door.install(*OWNERS)
            status = daemon.join()
    admitted = [event["person"] for event in daemon.events.of("unlocked", "denied")]
    right = admitted == [name if name in OWNERS else None for name in names]
    locks = [event["event"] for event in daemon.events.of("unlocked", "locked")]
    relocked = locks == ["locked", *["unlocked", "locked"] * (len(locks) // 2)]
    growth = max(map(sum, samples)) - sum(samples[0])
    faults = len(daemon.events.of("fault"))
    print(f"every outcome right: {right}; every unlock relocked: {relocked}; faults: {faults}")
    print(f"growth after the first sample: {growth:.1f} MB (flat is under {FLAT_MB:g})")
    return not (status == 0 and right and relocked and not faults and growth < FLAT_MB)


if __name__ == "__main__":
    sys.exit(main())
