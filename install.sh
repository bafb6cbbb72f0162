#!/bin/sh
# Install, upgrade or remove the door on Raspberry Pi OS. See docs/install.md, or --help.
if ! /usr/bin/python3 -P -c '' 2>/dev/null; then
    echo "This needs Python 3.11 or later. Write Raspberry Pi OS (64-bit, Trixie) to the card." >&2
    exit 1
fi
PYTHONPATH=$(dirname "$(readlink -f "$0")") exec /usr/bin/python3 -B -P -m installer "$@"
