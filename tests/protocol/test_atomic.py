import os
import subprocess
import sys

import pytest

from edge_iris.protocol.atomic import atomic_writer, write_atomically


def test_the_old_content_stays_until_the_new_is_whole(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old")
    with atomic_writer(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(path):
        raise KeyboardInterrupt
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("file", b"old")]


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(tmp_path / "missing" / "file", b"")
    assert caught.value.filename == str(tmp_path / "missing" / "file")


@pytest.mark.parametrize("nameless_files", [True, False])
@pytest.mark.parametrize("killed_at", ["fsync", "unlink", "link", "replace"])
def test_a_kill_leaves_no_hidden_copy_of_a_secret(tmp_path, killed_at, nameless_files):
    program = f"""
import os, pathlib
from edge_iris.protocol.atomic import secret_writer
os.{killed_at} = lambda *_, **__: os._exit(9)
if not {nameless_files}:
    os.O_TMPFILE = 0
with secret_writer(pathlib.Path({str(tmp_path)!r}, "front.key")) as file:
    file.write(b"secret")
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode in (0, 9)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} in (
        {},
        {"front.key": b"secret"},
    )


def test_what_a_killed_writer_left_goes_with_the_next_write(tmp_path):
    old, in_use = (tmp_path / f".{digit * 16}.partial" for digit in "01")
    old.touch()
    in_use.touch()
    os.utime(old, (0, 0))
    write_atomically(tmp_path / "file", b"")
    assert (old.exists(), in_use.exists()) == (False, True)
