import os
import re
import subprocess
import sys

import pytest

from edge_iris.cli.demo import _new_folder
from edge_iris.errors import EdgeIrisError


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A run in a folder that holds someone's own edge-iris-demo already."""
    folder = tmp_path_factory.mktemp("my work")
    (folder / "edge-iris-demo").mkdir()
    (folder / "edge-iris-demo" / "mine.txt").write_text("mine")
    done = subprocess.run(
        [sys.executable, "-c", "from edge_iris.cli.main import main; main()", "demo"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return folder, done.stdout


def test_the_owner_gets_in_and_the_stranger_print_and_revoked_person_do_not(demo):
    assert re.findall(r"Unlocked for \w+|stays locked: \w+ \w+", demo[1]) == [
        "Unlocked for Ada",
        "Unlocked for Ben",
        "stays locked: this eye",
        "stays locked: the iris",
        "stays locked: the iris",
        "stays locked: this eye",
    ]


def test_an_earlier_folder_is_left_alone(demo):
    folder, _ = demo
    assert [path.name for path in (folder / "edge-iris-demo").iterdir()] == ["mine.txt"]
    assert (folder / "edge-iris-demo-2" / "pictures" / "liveness.png").is_file()


@pytest.mark.skipif(os.name == "nt", reason="runs them in sh")
def test_the_printed_commands_work(demo):
    folder, story = demo
    *lines, desk = story.partition("Try these on them:\n")[2].splitlines()
    assert desk.endswith("desk edge-iris-demo-2/site")  # It would serve for ever.
    done = subprocess.run(
        ["sh", "-ec", "\n".join(lines)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.findall(r"unlocked +\w+\.png +(\w+)", done.stdout) == ["Ada", "Chloe"]


def test_a_named_folder_must_be_empty(tmp_path):
    assert _new_folder(tmp_path) == tmp_path
    (tmp_path / "mine.txt").touch()
    with pytest.raises(EdgeIrisError, match="not an empty folder"):
        _new_folder(tmp_path)
