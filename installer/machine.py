"""Where things lie on the Pi, and ways of changing them that survive a power cut."""

import os
import shlex
import subprocess
from pathlib import Path

USER = "edge-iris"


class InstallError(Exception):
    """A failure whose message names the cause and the remedy."""


class Machine:
    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.home = root / "opt/edge-iris"
        self.releases = self.home / "releases"
        self.current = self.home / "current"
        self.set_aside = self.home / "settings-for-the-upgrade.json"
        self.config = root / "etc/edge-iris/door.toml"
        self.state = root / "var/lib/edge-iris"
        self.boot = root / "boot/firmware"

    @property
    def booted(self) -> bool:
        """False in the chroot in which an SD card's image is prepared."""
        return (self.root / "run/systemd/system").is_dir()

    def attempt(
        self, *command: str | Path, errors_apart: bool = False
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if errors_apart else subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            cwd=self.root,
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive", "PYTHONNOUSERSITE": "1"},
            check=False,
        )

    def run(self, *command: str | Path) -> str:
        return _output(self.attempt(*command))

    def read(self, *command: str | Path) -> bytes:
        """A file that a command prints, which no warning may get into."""
        return _output(self.attempt(*command, errors_apart=True)).encode()


def _output(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode != 0:
        last_lines = "\n".join((done.stderr or done.stdout).splitlines()[-15:])
        raise InstallError(f"This failed: {shlex.join(map(str, done.args))}\n{last_lines}")
    return done.stdout


def write_file(path: Path, data: bytes, like: Path | None = None) -> bool:
    """Give `path` this content in one step, and say whether it had another.

    With `like`, it gets that file's owner, group and mode.
    """
    if path.is_file() and path.read_bytes() == data:
        return False
    partial = _partial(path)
    with partial.open("wb") as file:
        if like:
            model = like.stat()
            os.fchown(file.fileno(), model.st_uid, model.st_gid)
            os.fchmod(file.fileno(), model.st_mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    move(partial, path)
    return True


def write_link(path: Path, target: Path) -> None:
    if not (path.is_symlink() and path.readlink() == target):
        partial = _partial(path)
        partial.symlink_to(target)
        move(partial, path)


def move(source: Path, destination: Path) -> None:
    source.replace(destination)
    _sync(destination.parent)


def remove(path: Path) -> None:
    if path.is_symlink() or path.exists():
        path.unlink()
        _sync(path.parent)


def _partial(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    return partial


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
