"""A Pi in a folder. Its programs are played here; the door's checks and bundles are real."""

import os
import shutil
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from edge_iris.door import upgrade
from edge_iris.door.exchange import installed
from installer.machine import Machine
from installer.steps import DOOR, PENDING, UPGRADE
from tests.door.paired import PairedDoor

PROJECT = Path(__file__).parents[2]
CONFIG_TXT = b"arm_64bit=1\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host"


class PowerCut(BaseException):
    pass


def checkout(folder, version, fingerprint):
    """A source tree with the real units, whose package is a note of its version."""
    for part in ("systemd", "firmware_config"):
        shutil.copytree(PROJECT / part, folder / part)
    (folder / "pyproject.toml").write_text(f"{version} {fingerprint}")
    return folder


class PaperPi(Machine):
    def __init__(self, root):
        super().__init__(root)
        self.boot.mkdir(parents=True)
        (self.boot / "config.txt").write_bytes(CONFIG_TXT)
        (root / "run/systemd/system").mkdir(parents=True)
        self.commands = []
        self.has_packages = False
        self.running = None
        self.failing = lambda command: False

    def pair(self):
        self.door = PairedDoor(self.config.parent)
        self.door.configure(door={"state_dir": str(self.state)})

    def export(self, fingerprint):
        return self.door.export(fingerprint=fingerprint)

    def power_on(self):
        if self.current.exists():
            self.run("systemctl", "restart", DOOR)
            self.run("systemctl", "start", UPGRADE)

    def in_service(self):
        """The running version, and the serial of the bundle that it has opened."""
        with self._running_code(self.current):
            return self.running, installed.open_installed(self.door.config).header.serial

    def attempt(self, *command):
        self.commands.append(words := [str(word) for word in command])
        if self.failing(words):
            return subprocess.CompletedProcess(command, 1, "It broke.")
        try:
            return subprocess.CompletedProcess(command, 0, self._play(words) or "")
        except SystemExit as error:
            return subprocess.CompletedProcess(command, 1, str(error))

    def _play(self, command):
        match command:
            case ["dpkg-query", _, _, *packages]:
                return "installed " * len(packages) * self.has_packages
            case ["apt-get", *words] if "install" in words:
                self.has_packages = True
            case ["install", *_, folder]:
                Path(folder).mkdir(parents=True, exist_ok=True)
            case [_, "-I", "-c", _]:
                return "cpython-313 2.2.4\n"
            case [_, "-m", "venv", _, folder]:
                Path(folder).mkdir()
            case [python, "-m", "pip", *_, source]:
                shutil.copy(Path(source, "pyproject.toml"), Path(python).parents[1] / "version")
            case ["runuser", _, _, _, python, "-m", "edge_iris.door.upgrade", *arguments]:
                with self._running_code(Path(python).parents[2]):
                    upgrade.main(*arguments)
            case ["systemctl", "restart", _] if self.config.exists():
                self.running = (self.current / "venv/version").read_text().split()[0]
            case ["systemctl", "start", _] if (self.current / PENDING).exists():
                with self._running_code(self.current):
                    upgrade.main("finish", str(self.config), str(self.current / PENDING))
                (self.current / PENDING).unlink()
            case ["systemctl", "stop", *_]:
                self.running = None
        return None

    def _running_code(self, release):
        fingerprint = int((release / "venv/version").read_text().split()[1])
        return mock.patch.object(installed, "FINGERPRINT", fingerprint)


@contextmanager
def power_cut_at(write):
    """From that write on, every write fails, so nothing can tidy up. An unsynced file is torn."""
    left, mkdir = write, os.mkdir

    def guarded(function):
        def call(*arguments, **options):
            nonlocal left
            left -= not (function is mkdir and Path(arguments[0]).exists())
            if left >= 0:
                return function(*arguments, **options)
            if function is _fsync and stat.S_ISREG((found := os.fstat(arguments[0])).st_mode):
                os.ftruncate(arguments[0], found.st_size // 2)
            raise PowerCut

        return call

    names = ("chmod", "mkdir", "rename", "replace", "rmdir", "symlink", "unlink")
    writes = {name: guarded(getattr(os, name)) for name in names}
    with (
        mock.patch.multiple(os, fsync=guarded(_fsync), **writes),
        mock.patch.object(shutil, "copyfile", guarded(shutil.copyfile)),
    ):
        yield


def _fsync(descriptor):
    pass
