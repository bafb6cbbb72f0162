"""Start-to-ready time and memory of the daemon's two processes, with a large gallery. Linux only.

    python -m benchmarks.door_footprint [--people 10000] [--starts 5]

Each start sees an owner and a stranger, then takes up a second bundle. The gallery repeats one
rendered eye, since neither figure depends on what the eyes are. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from edge_iris.protocol.rules import Person
from tests.door.paired import PairedDoor, enrolled_eye
from tests.door.running import DoorInProcess, scanner_pid

TARGET_PEOPLE, TARGET_MB, TARGET_SECONDS = 10_000, 300, 3.0


def megabytes(pid: int, field: str) -> float:
    """VmRSS is resident memory now, VmHWM its peak. Shared libraries count in each process."""
    lines = Path(f"/proc/{pid}/status").read_text(encoding="ascii").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="ascii").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def install_crowd(door: PairedDoor, people: int) -> None:
    """Two eyes a person. The last eye is Ada's."""
    owners = [Person(f"Person {eye // 2:06}") for eye in range(2 * people - 2)]
    gallery = enrolled_eye("bob").to_bytes() * (2 * people - 1) + enrolled_eye("ada").to_bytes()
    door.install(*owners, "ada", "ada", gallery=gallery)


def one_start(door: PairedDoor, people: int) -> dict[str, float]:
    started = time.monotonic()
    with closing(DoorInProcess(door.config_file)) as daemon:
        ready = daemon.events.next("ready")["monotonic"] - started
        pids = daemon.process.pid, scanner_pid(door.config)
        cpu = sum(map(cpu_seconds, pids))
        daemon.events.next("denied", "not recognised")
        daemon.events.next("unlocked")
        resident = [megabytes(pid, "VmRSS") for pid in pids]
        install_crowd(door, people)
        daemon.events.next("bundle", f"serial {door.serial},")
        peak = sum(megabytes(pid, "VmHWM") for pid in pids)
    return {
        "start to ready, s": ready,
        "CPU time to ready, s": cpu,
        "controller, MB": resident[0],
        "scanner, MB": resident[1],
        "both, MB": sum(resident),
        "both at their peaks, MB": peak,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=TARGET_PEOPLE)
    parser.add_argument("--starts", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        door = PairedDoor(Path(folder))
        door.configure(lock={"open_seconds": 300})  # Keeps the daemon there to be measured.
        door.queue("stranger", "ada")
        install_crowd(door, options.people)
        runs = [one_start(door, options.people) for _ in range(options.starts)]
    print(f"{options.people:,} people, {options.starts} starts, load {os.getloadavg()[0]:.1f}")
    print(f"{'':26}{'median':>8}{'worst':>8}")
    worst = {name: max(run[name] for run in runs) for name in runs[0]}
    for name in worst:
        print(f"{name:26}{statistics.median(run[name] for run in runs):8.1f}{worst[name]:8.1f}")
    if options.people > TARGET_PEOPLE:
        return 0
    targets = {"start to ready, s": TARGET_SECONDS, "both at their peaks, MB": TARGET_MB}
    for name, target in targets.items():
        print(f"{name}: target {target:g} {'met' if worst[name] <= target else 'MISSED'}")
    return any(worst[name] > target for name, target in targets.items())


if __name__ == "__main__":
    sys.exit(main())
