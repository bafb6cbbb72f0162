"""A door's folder as an installer leaves it, with the site's keys at hand to sign bundles."""

import json
import time
from functools import cache

from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import install_bundle
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.bundle import pack_bundle
from edge_iris.protocol.keys import SiteKeys, write_door_key
from edge_iris.protocol.rules import Person
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.pipeline_version import PIPELINE_VERSION
from edge_iris.vision.search import Gallery

IDENTITIES = {"ada": 1, "bob": 2, "stranger": 3}
SMALLEST = {
    "door": {"name": "front", "key_file": "front.key", "state_dir": "state"},
    "camera": {"source": "files", "folder": "visitors"},
    "lock": {"driver": "simulated", "open_seconds": 0.2},
    "liveness": {"enabled": False},
}


@cache
def enrolled_eye(name):
    return enrol_eye([read_eye(photograph(IDENTITIES[name], shot)).template for shot in (0, 1)])


@cache
def visit_png(name):
    return encode_png(photograph(IDENTITIES[name], 2))


class PairedDoor:
    def __init__(self, folder):
        self.folder = folder
        self.config_file = folder / "door.toml"
        self.site = SiteKeys.generate()
        self.key = self.site.door_key("front")
        self.serial = 0
        (folder / "visitors").mkdir(parents=True)
        write_door_key(folder / "front.key", self.key)
        self.configure()

    @property
    def config(self):
        return load_config(self.config_file)

    def configure(self, **sections):
        """Writes the smallest door, with these keys changed."""
        lines = []
        for name in SMALLEST | sections:
            keys = SMALLEST.get(name, {}) | sections.get(name, {})
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
        self.config_file.write_text("\n".join(lines), encoding="utf-8")

    def export(self, *people, **changes):
        """A bundle with the next serial. People are names or Persons."""
        owners = [Person(person) if isinstance(person, str) else person for person in people]
        self.serial += 1
        fields = {
            "site": self.site,
            "key": self.key,
            "serial": self.serial,
            "pipeline_version": PIPELINE_VERSION,
            "owners": owners,
            "exported_at": time.time(),
        } | changes
        if "gallery" not in fields:
            fields["gallery"] = Gallery.of([enrolled_eye(one.name) for one in owners]).to_bytes()
        path = self.folder / f"{self.serial}.bundle"
        path.write_bytes(pack_bundle(**fields))
        return path

    def install(self, *people, **changes):
        return install_bundle(self.export(*people, **changes), self.config)

    def queue(self, *names):
        """Lines visitors up for the files camera, and returns their files' names."""
        files = [f"{place:03}-{name}.png" for place, name in enumerate(names)]
        for file, name in zip(files, names, strict=True):
            (self.folder / "visitors" / file).write_bytes(visit_png(name))
        return files
