"""The door protocol on a folder of real eyes, through the real commands and the real daemon.

    python -m benchmarks.door_protocol FOLDER [--enrol 3]

Every second person is enrolled from each eye's first images, and every other image is one visitor.
Exits 1 if the wrong person gets in, or an unlock is not followed by a lock.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

CONFIG = """
[door]
name = "front"
key_file = "front.key"
state_dir = "state"

[camera]
source = "files"
folder = "visitors"

[lock]
driver = "simulated"
open_seconds = 0.2

[liveness]
enabled = false
"""


def lay_out(folder: Path, scratch: Path, enrol: int) -> dict[str, str | None]:
    """Copies the images into place, and says whom each visitor should be admitted as."""
    expected: dict[str, str | None] = {}
    (scratch / "visitors").mkdir()
    for place, person in enumerate(sorted(path for path in folder.iterdir() if path.is_dir())):
        owner = person.name if place % 2 == 0 else None
        for eye in sorted(path for path in person.iterdir() if path.is_dir()):
            for number, image in enumerate(sorted(eye.iterdir())):
                if owner and number < enrol:
                    target = scratch / "eyes" / image.relative_to(folder)
                    target.parent.mkdir(parents=True, exist_ok=True)
                else:
                    target = scratch / "visitors" / f"{len(expected):06}{image.suffix}"
                    expected[target.name] = owner
                shutil.copyfile(image, target)
    return expected


def run(line: str, scratch: Path) -> str:
    program, *arguments = line.split()
    environment = os.environ | {"EDGE_IRIS_PASSPHRASE": "a site that lasts a minute"}
    command = [Path(sys.executable).with_name(program), *arguments]
    return subprocess.check_output(command, cwd=scratch, env=environment, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--enrol", type=int, default=3, help="images of each eye")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        expected = lay_out(options.folder, scratch, options.enrol)
        (scratch / "door.toml").write_text(CONFIG, encoding="utf-8")
        run("edge-iris init site", scratch)
        run("edge-iris enroll site eyes", scratch)
        run("edge-iris pair site front --out front.key --everyone", scratch)
        run("edge-iris export site front --out front.bundle", scratch)
        run("edge-iris-door install front.bundle --config door.toml", scratch)
        lines = run("edge-iris-door run --config door.toml --json", scratch).splitlines()

    events = [json.loads(line) for line in lines]
    unlocks = [event for event in events if event["event"] == "unlocked"]
    right = sum(event["person"] == expected[event["image"]] for event in unlocks)
    moves = [event["event"] for event in events if event["event"] in ("locked", "unlocked")]
    relocked = list(pairwise(moves)).count(("unlocked", "locked"))
    owners = sum(owner is not None for owner in expected.values())
    print(f"Owners let in under their own name: {right} of {owners}")
    print(f"Other unlocks: {len(unlocks) - right}, with {len(expected) - owners} strangers' visits")
    print(f"Unlocks followed by a lock: {relocked} of {len(unlocks)}")
    sys.exit(not right == relocked == len(unlocks))


if __name__ == "__main__":
    main()
