"""The door's lines in the Pi's config.txt."""

import re
from pathlib import Path

from installer.machine import remove, write_file

SETTINGS = "edge-iris.txt"
PINS = "edge-iris-pins.txt"

# [all] ends whichever model's section the file stopped in.
_LINES = ["# Added by the Edge Iris installer", "[all]", f"include {SETTINGS}", f"include {PINS}"]
_BLOCK = "".join(f"\n{line}" for line in _LINES).encode() + b"\n"
# The boot partition is the one that people edit on Windows, which changes the line ends.
_FOUND = re.compile(rb"\r?\n".join(map(re.escape, _BLOCK.split(b"\n"))))


def add_firmware_lines(boot: Path, firmware_config: Path, pins: bytes | None) -> bool:
    """Returns whether anything changed, which takes a reboot to apply.

    `pins` are the lines of this door's outputs, once it is set up.
    """
    changed = write_file(boot / SETTINGS, (firmware_config / SETTINGS).read_bytes())
    if pins:
        changed |= write_file(boot / PINS, pins)
    elif not (boot / PINS).exists():
        write_file(boot / PINS, (firmware_config / PINS).read_bytes())
    text = (boot / "config.txt").read_bytes()
    if not _FOUND.search(text):
        changed |= write_file(boot / "config.txt", text + _BLOCK)
    return changed


def remove_firmware_lines(boot: Path, *, purge: bool) -> None:
    def rejoin(found: re.Match[bytes]) -> bytes:
        return b"" if found.end() == len(found.string) else b"\n"

    config = boot / "config.txt"
    write_file(config, _FOUND.sub(rejoin, config.read_bytes()))
    remove(boot / SETTINGS)
    if purge:
        remove(boot / PINS)
