"""The command line of install.sh."""

import argparse
import fcntl
import os
import sys
from pathlib import Path

from installer.machine import InstallError, Machine
from installer.steps import install, undo

SOURCE = Path(__file__).resolve().parent.parent


def main() -> None:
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
    arguments = parser.parse_args()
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
                install(Machine(), SOURCE, arguments.bundle)
    except (InstallError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command again to finish.")


main()
