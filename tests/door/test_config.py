import json
import re
from pathlib import Path

from msgspec import NODEFAULT
from msgspec.structs import fields

from edge_iris.door.config import Config

REFERENCE = Path(__file__).parents[2] / "docs" / "door.md"


def test_the_reference_lists_every_key_with_its_default():
    rows = re.findall(
        r"^\| `(\w+)` \| `(\w+)` \| `?(.*?)`? ?\|", REFERENCE.read_text("utf-8"), re.M
    )
    assert {(section, key): default for section, key, default in rows} == {
        (section.name, key.name): (
            "" if key.default in (None, NODEFAULT) else json.dumps(key.default, default=str)
        )
        for section in fields(Config)
        if section.name != "version"
        for key in fields(section.type)
    }
