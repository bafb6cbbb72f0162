"""Copies of what each release stored. The write.py in its folder tells what is in them."""

import json
import shutil
from pathlib import Path

FIRST, SECOND = RELEASES = [Path(__file__).with_name(name) for name in ("0.1.0", "0.2.0")]


def record(release):
    """What the release itself answered about its files."""
    return json.loads((release / "record.json").read_text(encoding="utf-8"))


def copy(name, folder, release=FIRST):
    """`name` is "site", "door" or "stick"."""
    return shutil.copytree(release / name, folder / name)
