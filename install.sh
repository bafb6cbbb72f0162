#!/bin/sh
# Install, upgrade or remove the door on Raspberry Pi OS. See docs/install.md, or --help.
here=$(dirname "$(readlink -f "$0")")
/usr/bin/python3 -I "$here/installer/pythons.py" \
    "Write Raspberry Pi OS (64-bit, Trixie) to the SD card." || exit 1
PYTHONPATH=$here exec /usr/bin/python3 -B -P -m installer "$@"
