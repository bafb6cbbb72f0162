"""A Pi in a folder. Its programs are played here; the door's checks and bundles are real."""

import io
import itertools
import os
import shutil
import stat
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from unittest import mock

from edge_iris.door import upgrade
from edge_iris.door.config_file import load_config
from edge_iris.door.exchange import installed
from installer.machine import Machine
from installer.staging import PENDING_BUNDLE, PENDING_CONFIG
from installer.steps import DOOR, UPGRADE
from tests.door.paired import PairedDoor

PROJECT = Path(__file__).parents[2]
CONFIG_TXT = b"arm_64bit=1\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host"


class PowerCut(BaseException):
    pass


def checkout(folder, version, pipeline_version):
    """A source tree with the real units, whose package is a note of its version.

    The version "released" refuses the white LED's keys, as the first release does.
    """
    for part in ("systemd", "firmware_config"):
        shutil.copytree(PROJECT / part, folder / part)
    shutil.copy(PROJECT / "pyproject.toml", folder)
    (folder / "README.md").write_text(f"{version} {pipeline_version}")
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
        self._files = self.door.config

    def export(self, pipeline_version):
        return self.door.export(pipeline_version=pipeline_version)

    def power_on(self):
        if self.current.exists():
            self.run("systemctl", "restart", DOOR)
            self.run("systemctl", "start", UPGRADE)

    def in_service(self):
        """The running version, and the serial of the bundle that it has opened."""
        with self._running_code(self.current):
            return self.running, installed.open_installed(self._files).header.serial

    def attempt(self, *command, errors_apart=False):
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
            case [python, "-m", "pip", *_, "--no-deps", source]:
                shutil.copy(Path(source, "README.md"), Path(python).parents[1] / "version")
            case ["runuser", _, _, _, python, "-m", "edge_iris.door.upgrade", *arguments]:
                self._refuse_unknown_keys(release := Path(python).parents[2])
                printed = io.TextIOWrapper(io.BytesIO())
                with self._running_code(release), redirect_stdout(printed):
                    upgrade.main(*arguments)
                return printed.buffer.getvalue().decode()
            case ["systemctl", "restart", _] if self.config.exists():
                self.running = None
                if (self.current / PENDING_CONFIG).exists():
                    (self.current / PENDING_CONFIG).replace(self.config)
                self._refuse_unknown_keys(self.current)
                if self._version(self.current) != "released":
                    load_config(self.config)
                self.running = self._version(self.current)
            case ["systemctl", "start", _] if (self.current / PENDING_BUNDLE).exists():
                with self._running_code(self.current):
                    upgrade.main("finish", str(self.config), str(self.current / PENDING_BUNDLE))
                (self.current / PENDING_BUNDLE).unlink()
            case ["systemctl", "stop", *units] if DOOR in units:
                self.running = None
        return None

    def _version(self, release):
        return (release / "venv/version").read_text().split()[0]

    def _refuse_unknown_keys(self, release):
        for key in ("white_pin", "reflex"):
            if self._version(release) == "released" and key in self.config.read_text():
                sys.exit(f"unknown key {key!r}")

    def _running_code(self, release):
        pipeline_version = int((release / "venv/version").read_text().split()[1])
        return mock.patch.object(installed, "PIPELINE_VERSION", pipeline_version)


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


def after_each_cut(pi, action):
    """Yields once for each write of `action`, with the Pi as a power cut there has left it."""
    before = shutil.copytree(pi.root, pi.root.with_name("before"), symlinks=True)
    for write in itertools.count():
        try:
            with power_cut_at(write):
                action()
        except PowerCut:
            yield
        else:
            assert write > 20
            return
        shutil.rmtree(pi.root)
        shutil.copytree(before, pi.root, symlinks=True)


def _fsync(descriptor):
    pass
