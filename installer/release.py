"""A release: one version's venv, units and firmware lines, in a folder that never changes.

Building one touches nothing that the running door uses. A single link says which is current.
"""

import hashlib
import re
import shutil
import tempfile
import tomllib
from collections.abc import Collection
from pathlib import Path

from installer.machine import Machine, remove, write_file

PYTHON = "/usr/bin/python3"
_PACKAGE = ("pyproject.toml", "README.md", "LICENSE", "edge_iris")
_FITTINGS = ("systemd", "firmware_config")
_COMPLETE = "complete"
_VERSIONS = "import numpy, sys; print(sys.implementation.cache_tag, numpy.__version__)"


def requirements(source: Path, *, pc_tool: bool) -> list[str]:
    """The door's are all of pyproject.toml's but those that it names as for the PC only."""
    project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))
    left_out = () if pc_tool else project["tool"]["edge-iris"]["pc-only"]
    return [line for line in project["project"]["dependencies"] if name_of(line) not in left_out]


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def build_release(machine: Machine, source: Path, *, pc_tool: bool) -> Path:
    """The release of the checkout at `source`, built now unless it has been already."""
    python, numpy = machine.run(PYTHON, "-I", "-c", _VERSIONS).split()
    release = machine.releases / _digest(source, f"{python} {numpy} {pc_tool}")
    if (release / _COMPLETE).exists():
        return release
    print("Building the Python environment. The download takes some minutes.")
    if release.exists():
        shutil.rmtree(release)
    _copy(source, _FITTINGS, release)
    (release / "systemd/edge-iris-door").chmod(0o755)
    # picamera2 comes from apt, and its compiled parts work with apt's numpy alone.
    machine.run(PYTHON, "-m", "venv", "--system-site-packages", release / "venv")
    pip = release / "venv/bin/python", "-m", "pip", "install", "--only-binary", ":all:"
    machine.run(*pip, f"numpy=={numpy}", *requirements(source, pc_tool=pc_tool))
    with tempfile.TemporaryDirectory() as scratch:
        # pip builds where the source lies, and would leave root's files in the checkout.
        _copy(source, _PACKAGE, Path(scratch))
        machine.run(*pip, "--no-deps", scratch)
    machine.run("sync", "--file-system", release)
    write_file(release / _COMPLETE, b"")
    return release


def remove_releases(machine: Machine, keep: Collection[Path] = ()) -> None:
    for release in machine.releases.glob("*"):
        if release not in keep:
            remove(release / _COMPLETE)  # First, so that half a release is never reused.
            shutil.rmtree(release)


def _digest(source: Path, versions: str) -> str:
    digest = hashlib.sha256(versions.encode())
    for name in _files(source, _PACKAGE + _FITTINGS):
        digest.update(bytes(name) + hashlib.sha256((source / name).read_bytes()).digest())
    return digest.hexdigest()[:12]


def _copy(source: Path, parts: tuple[str, ...], destination: Path) -> None:
    for name in _files(source, parts):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, destination / name)


def _files(source: Path, parts: tuple[str, ...]) -> list[Path]:
    return sorted(
        path.relative_to(source)
        for part in parts
        for path in (source / part, *(source / part).rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(source).parts
    )
