"""Installing, upgrading and undoing.

An upgrade has one decisive write: the link `current`. Until then the old version and its bundle
are untouched. The new bundle waits inside the new release, and edge-iris-upgrade.service installs
it as soon as that release has come up, be that after a power cut. So does a changed config, which
the door's unit puts in place before it starts.
"""

import shutil
import sys
from pathlib import Path

from installer.firmware import add_firmware_lines, remove_firmware_lines
from installer.machine import USER, InstallError, Machine, remove, write_link
from installer.release import build_release, remove_releases
from installer.staging import (
    PENDING_BUNDLE,
    PENDING_CONFIG,
    Settings,
    apply_pending_config,
    pin_lines,
    restore_config,
    stage,
)

PACKAGES = ("python3-numpy", "python3-picamera2", "python3-venv")
DOOR = "edge-iris-door.service"
COURIER = "edge-iris-courier@.service"
UPGRADE = "edge-iris-upgrade.service"
LINK = "edge-iris-link.service"
PC_TOOL = "usr/local/bin/edge-iris"

# Each points into the current release's systemd folder, so all change with that one link.
LINKS = {
    f"etc/systemd/system/{DOOR}": DOOR,
    f"etc/systemd/system/{COURIER}": COURIER,
    f"etc/systemd/system/{UPGRADE}": UPGRADE,
    f"etc/systemd/system/{DOOR}.wants/{UPGRADE}": UPGRADE,
    f"etc/systemd/system/multi-user.target.wants/{DOOR}": DOOR,
    f"etc/systemd/system/{LINK}": LINK,
    f"etc/systemd/system/{DOOR}.wants/{LINK}": LINK,
    f"etc/systemd/system/multi-user.target.wants/{LINK}": LINK,
    "etc/systemd/system.conf.d/edge-iris.conf": "hardware-watchdog.conf",
    # Its name sorts after that of the file which makes the journal volatile, so it wins.
    "etc/systemd/journald.conf.d/80-edge-iris.conf": "journal.conf",
    "etc/udev/rules.d/99-edge-iris.rules": "99-edge-iris.rules",
    "usr/local/bin/edge-iris-door": "edge-iris-door",
}


def install(
    machine: Machine,
    source: Path,
    bundle: Path | None = None,
    settings: Settings | None = None,
    pc_tool: bool | None = None,
) -> None:
    """`settings` go into the config with the new version. The PC tool stays as it is, if None."""
    _require_pi(machine)
    if bundle and not bundle.is_file():
        raise InstallError(f"There is no bundle at {bundle}.")
    if bundle and not machine.config.exists():
        raise InstallError(
            "This door has no key yet, so it cannot take a bundle. Install without one, then run: "
            "sudo edge-iris-door setup KEY"
        )
    if settings and not machine.config.exists():
        raise InstallError(
            "This door has no config yet. Install with no choice of liveness: setup asks for it."
        )
    if pc_tool is None:
        pc_tool = (machine.root / PC_TOOL).is_symlink()
    _install_packages(machine)
    machine.run("systemd-sysusers", source / "systemd/sysusers.conf")
    machine.run("install", "-d", "-m", "700", "-o", USER, "-g", USER, machine.state)
    apply_pending_config(machine)
    release = build_release(machine, source, pc_tool=pc_tool)
    previous = machine.current.readlink() if machine.current.exists() else release
    if machine.config.exists():
        try:
            stage(machine, release, bundle, settings or {})
        except InstallError as error:
            # A site on this Pi needs the new version's tool to export for it.
            tool = f"\nThe new version's edge-iris is {release}/venv/bin/edge-iris"
            raise InstallError(f"{error}{tool if pc_tool else ''}") from None
    _switch(machine, release, previous)
    remove(machine.set_aside)
    if pc_tool:
        write_link(machine.root / PC_TOOL, machine.current / "venv/bin/edge-iris")
    else:
        remove(machine.root / PC_TOOL)
    pins = pin_lines(machine, release) if machine.config.exists() else None
    needs_reboot = add_firmware_lines(machine.boot, release / "firmware_config", pins)
    if previous != release:
        remove_releases(machine, keep=(release, previous))

    print("Edge Iris is installed.")
    if not machine.config.exists():
        print("Next: sudo edge-iris-door setup KEY")
    if needs_reboot:
        print("The firmware settings apply from the next boot: sudo reboot")


def undo(machine: Machine, *, purge: bool = False) -> None:
    _require_pi(machine)
    if machine.booted and machine.current.exists():
        machine.run("systemctl", "daemon-reload")
        machine.attempt("systemctl", "stop", LINK)  # The version in use may have none.
        machine.run("systemctl", "stop", DOOR, COURIER.replace("@", "@*"))
    remove(machine.current)
    for link in (*LINKS, PC_TOOL):
        remove(machine.root / link)
    remove_firmware_lines(machine.boot, purge=purge)
    remove_releases(machine)
    folders = [machine.home, machine.root / f"etc/systemd/system/{DOOR}.wants"]
    if purge:
        folders += [machine.config.parent, machine.state]
    for folder in filter(Path.exists, folders):
        shutil.rmtree(folder)
    if purge and machine.attempt("id", USER).returncode == 0:
        machine.run("userdel", USER)
    if machine.booted:
        _reload(machine)

    print("Edge Iris is removed. Nothing drives the lock now, nor reads the exit button.")
    if not purge:
        print(f"Kept: {machine.config.parent} and {machine.state}. --purge removes them.")
    print(f"Left to apt, as other programs may use them: {' '.join(PACKAGES)}")


def _require_pi(machine: Machine) -> None:
    if not (machine.boot / "config.txt").is_file():
        raise InstallError(
            f"There is no {machine.boot / 'config.txt'}, so this is not Raspberry Pi OS. "
            "On a PC, install the tool with: pip install ."
        )
    if sys.maxsize < 2**32:
        raise InstallError("This system is 32-bit. Write Raspberry Pi OS (64-bit) to the SD card.")


def _install_packages(machine: Machine) -> None:
    states = machine.attempt("dpkg-query", "--show", "--showformat=${db:Status-Status} ", *PACKAGES)
    if states.stdout.split() != ["installed"] * len(PACKAGES):
        print(f"Installing {', '.join(PACKAGES)}.")
        # A fresh SD card's own first update may hold apt's lock.
        apt = "apt-get", "--yes", "--option", "DPkg::Lock::Timeout=300"
        machine.attempt("dpkg", "--configure", "--pending")  # In case the last run was cut here.
        machine.run(*apt, "update")
        machine.run(*apt, "install", "--fix-broken", "--no-install-recommends", *PACKAGES)


def _switch(machine: Machine, release: Path, previous: Path) -> None:
    """Makes `release` the door's, and `previous` again if it does not come up."""
    old_config = machine.config.read_bytes() if machine.config.exists() else None
    for link, target in LINKS.items():
        write_link(machine.root / link, machine.current / "systemd" / target)
    write_link(machine.current, release)
    apply_pending_config(machine)
    if not machine.booted:
        return
    try:
        _reload(machine)
        machine.attempt("systemctl", "stop", LINK)  # The door's start brings it back.
        machine.run("systemctl", "restart", DOOR)
        if machine.config.exists():
            machine.run("systemctl", "start", UPGRADE)
    except InstallError as error:
        why = f"{error}\nSee why with: journalctl --unit 'edge-iris*'"
        if previous == release:
            raise InstallError(why) from error
        machine.attempt("systemctl", "stop", DOOR, LINK)  # Or a restart would take its config back.
        if old_config:
            restore_config(machine, old_config)
        write_link(machine.current, previous)
        remove(release / PENDING_BUNDLE)
        remove(release / PENDING_CONFIG)
        _reload(machine)
        machine.run("systemctl", "restart", DOOR)
        raise InstallError(f"{why}\nThe door is back on its old version and bundle.") from error


def _reload(machine: Machine) -> None:
    machine.run("systemctl", "daemon-reload")
    machine.run("udevadm", "control", "--reload")
