#!/bin/sh
# Install, upgrade or remove the door on Raspberry Pi OS. See docs/install.md, or --help.
PYTHONPATH=$(dirname "$(readlink -f "$0")") exec /usr/bin/python3 -B -P -m installer "$@"
