"""Copies of what the first release stored. write.py tells what is in them."""

import json
import shutil
from pathlib import Path

HERE = Path(__file__).parent
RECORD = json.loads((HERE / "record.json").read_text(encoding="utf-8"))


def copy(name, folder):
    """`name` is "site", "door" or "stick"."""
    return shutil.copytree(HERE / name, folder / name)
