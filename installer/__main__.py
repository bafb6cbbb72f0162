"""The command line of install.sh."""

import argparse
import fcntl
import os
import sys
from pathlib import Path

from installer.machine import InstallError, Machine
from installer.staging import REFLEX, WHITE_PIN, Settings
from installer.steps import install, undo

SOURCE = Path(__file__).resolve().parent.parent


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sudo ./install.sh",
        description="Install or upgrade the Edge Iris door. Safe to run again.",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "bundle",
        nargs="?",
        type=Path,
        metavar="BUNDLE",
        help="for an upgrade: a bundle exported by the new version; both go in, or neither",
    )
    choice.add_argument(
        "--undo", action="store_true", help="remove the program; keep config, key, bundle and log"
    )
    choice.add_argument("--purge", action="store_true", help="remove all of those too")
    liveness = parser.add_mutually_exclusive_group()
    liveness.add_argument(
        "--white-pin", type=int, metavar="GPIO", help="for an upgrade: the white LED's pin"
    )
    liveness.add_argument(
        "--glints-only",
        action="store_true",
        help="for an upgrade: do without a white LED; a printed contact lens then gets in",
    )
    parser.add_argument(
        "--pc-tool",
        action=argparse.BooleanOptionalAction,
        help="also install edge-iris, to keep the site on this Pi; later runs keep the choice",
    )
    return parser.parse_args()


def _settings(arguments: argparse.Namespace) -> Settings:
    if arguments.white_pin is not None:
        return {WHITE_PIN: arguments.white_pin, REFLEX: None}
    return {REFLEX: False} if arguments.glints_only else {}


def main() -> None:
    arguments = _arguments()
    if os.geteuid() != 0:
        sys.exit("The installer changes the system. Run it with: sudo ./install.sh")
    os.environ.pop("PYTHONPATH", None)  # It found this package; a release must not see it.
    os.umask(0o022)  # The daemon's user must be able to read what root installs.
    try:
        with Path("/run/edge-iris-install.lock").open("wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InstallError("Another install is running. Wait for it to end.") from None
            if arguments.undo or arguments.purge:
                undo(Machine(), purge=arguments.purge)
            else:
                install(
                    Machine(), SOURCE, arguments.bundle, _settings(arguments), arguments.pc_tool
                )
    except (InstallError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command again to finish.")


main()
