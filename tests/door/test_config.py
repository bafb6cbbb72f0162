import json
import re
import tomllib
from pathlib import Path

from msgspec import NODEFAULT
from msgspec.structs import fields

from edge_iris.door.config import Config

REFERENCE = Path(__file__).parents[2] / "docs" / "door.md"


def test_the_reference_lists_every_key_with_its_default():
    block = re.findall(r"```toml\n(.*?)```", REFERENCE.read_text("utf-8"), re.DOTALL)[-1]
    sections = tomllib.loads(block.replace("= ...", '= "..."')).items()
    assert {(name, key): json.dumps(keys[key]) for name, keys in sections for key in keys} == {
        (section.name, key.name): json.dumps(
            "..." if key.default in (None, NODEFAULT) else key.default, default=str
        )
        for section in fields(Config)
        if section.name != "version"
        for key in fields(section.type)
    }
