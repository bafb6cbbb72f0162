"""Recognition on the Pi's own wheels, under qemu-user as a Pi 4's Cortex-A72."""

import json
import os
import shutil

import pytest

from edge_iris.images.pictures import read_image
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.pipeline import read_eye
from installer.release import requirements
from tests.door.paired import PairedDoor
from tests.system.debian import PROJECT, aarch64_sysroot, run, uv
from tests.system.real_wheels import PI

_READ_EYE = """
import platform, sys
from pathlib import Path
from edge_iris.images.pictures import read_image
from edge_iris.vision.pipeline import read_eye
Path(sys.argv[2]).write_bytes(read_eye(read_image(Path(sys.argv[1]))).template.to_bytes())
print(platform.machine())
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A script that passes for the interpreter, so that the daemon can start its scanner."""
    sysroot, folder = aarch64_sysroot(), tmp_path_factory.mktemp("aarch64")
    wanted = "--python-version=3.13", f"--python-platform={PI}", "--only-binary=:all:"
    packages = *requirements(PROJECT, pc_tool=False), "numpy==2.2.4"  # Raspberry Pi OS's numpy.
    uv("pip", "install", *wanted, "--target", folder / "site", *packages)
    script = folder / "python"
    script.write_text(
        "#!/bin/sh\n"
        f"export PYTHONHOME='{sysroot}/usr' PYTHONPATH='{PROJECT}:{folder}/site'\n"
        f"export PYTHONPYCACHEPREFIX='{folder}/bytecode'\n"
        f"exec qemu-aarch64-static -cpu cortex-a72 -L '{sysroot}' -0 \"$0\" "
        f"'{sysroot}/usr/bin/python3.13' \"$@\"\n"
    )
    script.chmod(0o755)
    yield script
    shutil.rmtree(folder)


def test_a_template_made_on_aarch64_is_the_one_made_here(python, tmp_path):
    image = tmp_path / "visitors" / PairedDoor(tmp_path).queue("ada")[0]
    assert run(python, "-c", _READ_EYE, image, tmp_path / "template").strip() == "aarch64"
    theirs = Template.from_bytes((tmp_path / "template").read_bytes())
    ours = read_eye(read_image(image)).template
    print(
        f"distance {distance(ours.code, theirs.code)}, to itself {distance(ours.code, ours.code)}"
    )
    assert distance(ours.code, theirs.code) < distance(ours.code, ours.code) + 0.01


def test_the_daemon_on_aarch64_opens_a_bundle_made_here(python, tmp_path):
    assert os.uname().machine == "x86_64"
    door = PairedDoor(tmp_path)
    door.configure(scanner={"start_seconds": 600, "silent_seconds": 600})
    door.queue("ada", "stranger", "bob")
    command, config = (python, "-m", "edge_iris.door.cli.main"), ("--config", door.config_file)
    run(*command, "install", door.export("ada", "bob"), *config)
    events = map(json.loads, run(*command, "run", "--json", *config).splitlines())
    assert [(e["event"], e["person"]) for e in events if e["event"] in ("unlocked", "denied")] == [
        ("unlocked", "ada"),
        ("denied", None),
        ("unlocked", "bob"),
    ]
