"""Start-to-ready time and memory of the daemon's two processes, with a large gallery. Linux only.

    python -m benchmarks.door_footprint [--people 10000] [--starts 3]

The camera is `benchmarks.busy_camera`. At each start the door refuses a stranger, takes up a second
bundle, and records two visits. The stranger stands close, with a window in both eyes, which makes
the largest recording. The gallery repeats one rendered eye, since neither figure depends on what
the eyes are. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from mmap import PAGESIZE
from pathlib import Path

import numpy as np

from edge_iris.door.record_order import order_recordings, recordings
from edge_iris.protocol.rules import Person
from edge_iris.simulation.doorway import Conditions, Surroundings, photographed
from edge_iris.simulation.head import Head
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import LONG_PASS_LUX, USUAL_GAIN
from edge_iris.simulation.visitors import person
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.picture import Region
from tests.door.paired import PairedDoor, enrolled_eye
from tests.door.running import CAMERA, DoorInProcess, scanner_pid, wait_until

TARGET_PEOPLE, TARGET_MB, TARGET_SECONDS = 10_000, 300, 3.0
_LIGHTS = {"left_pin": 23, "right_pin": 24, "white_pin": 25}
_RECORDED_VISITS = 2
_PRESENT_FILE_PAGE = np.uint64(1 << 63 | 1 << 61)  # In an entry of /proc/PID/pagemap.


def megabytes(pid: int, field: str) -> float:
    """VmRSS is resident memory now, VmHWM its peak. Shared libraries count in each process."""
    lines = Path(f"/proc/{pid}/status").read_text(encoding="ascii").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def shared_megabytes(pids: tuple[int, ...]) -> float:
    """The pages of libraries that both processes have in memory, which is there only once."""
    pages = []
    for pid in pids:
        pages.append(own := set())
        with Path(f"/proc/{pid}/pagemap").open("rb") as pagemap:
            for line in Path(f"/proc/{pid}/maps").read_text(encoding="utf-8").splitlines():
                span, _, offset, _, inode, *name = line.split()
                if name and ".so" in name[0]:
                    first, last = (int(each, 16) // PAGESIZE for each in span.split("-"))
                    pagemap.seek(8 * first)
                    entries = np.frombuffer(pagemap.read(8 * (last - first)), np.uint64)
                    present = np.flatnonzero(entries & _PRESENT_FILE_PAGE == _PRESENT_FILE_PAGE)
                    own.update((inode, int(offset, 16) // PAGESIZE + page) for page in present)
    return len(set.intersection(*pages)) * PAGESIZE / 1e6


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="ascii").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def install_crowd(door: PairedDoor, people: int) -> None:
    """Two eyes a person. The last eye is Ada's."""
    owners = [Person(f"Person {eye // 2:06}") for eye in range(2 * people - 2)]
    gallery = enrolled_eye("bob").to_bytes() * (2 * people - 1) + enrolled_eye("ada").to_bytes()
    door.install(*owners, "ada", "ada", gallery=gallery)


def draw_stranger(folder: Path) -> None:
    """Unlit, and under each lamp, so that a lamp's value is its picture's index."""
    sight, rng = person(1000, 1, head=Head(1, (0, 0, 12))), np.random.default_rng(0)
    place, face = Surroundings(200, Outlook("window"), LONG_PASS_LUX), Region(400, 400, 1500, 500)
    lit = [sight(0.5, Conditions(lamp, (), place, 12), face) for lamp in (None, *Lamp)]
    np.save(folder / "pictures.npy", [photographed(light, rng, USUAL_GAIN / 2) for light in lit])


def one_start(door: PairedDoor, people: int) -> dict[str, float]:
    started, command = time.monotonic(), (sys.executable, "-m", "benchmarks.busy_camera")
    with closing(DoorInProcess(door.config_file, command)) as daemon:
        ready = daemon.events.next("ready")["monotonic"] - started
        pids = daemon.process.pid, scanner_pid(door.config)
        cpu = sum(map(cpu_seconds, pids))
        daemon.events.next("denied", "not recognised")
        resident = [megabytes(pid, "VmRSS") for pid in pids]
        install_crowd(door, people)
        daemon.events.next("bundle", f"serial {door.serial},")
        peak = sum(megabytes(pid, "VmHWM") for pid in pids)
        order_recordings(door.config, _RECORDED_VISITS, 600)
        wait_until(lambda: len(recordings(door.config)) == _RECORDED_VISITS)
        recording, shared = sum(megabytes(pid, "VmHWM") for pid in pids), shared_megabytes(pids)
    largest = max(path.stat().st_size for path in recordings(door.config))
    for path in recordings(door.config):
        path.unlink()
    return {
        "start to ready, s": ready,
        "CPU time to ready, s": cpu,
        "controller, MB": resident[0],
        "scanner, MB": resident[1],
        "both, MB": sum(resident),
        "both at their peaks, MB": peak,
        "and while recording, MB": recording,
        "shared pages once, MB": recording - shared,
        "a recording, MB": largest / 1e6,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=TARGET_PEOPLE)
    parser.add_argument("--starts", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        door = PairedDoor(Path(folder))
        door.configure(camera=CAMERA, lights=_LIGHTS, liveness={"enabled": True})
        draw_stranger(door.folder)
        install_crowd(door, options.people)
        runs = [one_start(door, options.people) for _ in range(options.starts)]
    print(f"{options.people:,} people, {options.starts} starts, load {os.getloadavg()[0]:.1f}")
    print(f"{'':26}{'median':>8}{'worst':>8}")
    worst = {name: max(run[name] for run in runs) for name in runs[0]}
    for name in worst:
        print(f"{name:26}{statistics.median(run[name] for run in runs):8.1f}{worst[name]:8.1f}")
    if options.people > TARGET_PEOPLE:
        return 0
    targets = {"start to ready, s": TARGET_SECONDS, "shared pages once, MB": TARGET_MB}
    for name, target in targets.items():
        print(f"{name}: target {target:g} {'met' if worst[name] <= target else 'MISSED'}")
    return any(worst[name] > target for name, target in targets.items())


if __name__ == "__main__":
    sys.exit(main())
