"""The demo's story: a real site and the real daemon, with rendered people at a simulated door."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Queue

from msgspec.structs import replace

from edge_iris.door.config import Config
from edge_iris.door.config_file import load_config
from edge_iris.door.daemon import run_door
from edge_iris.door.events import Event, Kind
from edge_iris.door.exchange.installed import install_bundle
from edge_iris.door.hardware.pins import SimulatedPins
from edge_iris.door.scanner.visit import NOT_LIVE, NOT_RECOGNISED
from edge_iris.enrollment.enrol import enrol_paths
from edge_iris.errors import EdgeIrisError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.keys import write_door_key
from edge_iris.simulation.demo_cast import EYES, STRANGER, film_strip, mark_of, open_demo_doorway
from edge_iris.simulation.doorway import CONFIG
from edge_iris.simulation.eyes import photograph
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people.editing import revoke
from edge_iris.site.site import Site
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.pipeline import read_eye

PASSPHRASE = "demo-passphrase"
DOOR = "front"
_SHOTS = 3
_PATIENCE_SECONDS = 90.0
_WHY = {
    NOT_RECOGNISED: "this eye is not in its bundle",
    NOT_LIVE: "the iris is {person}'s, but it did not answer the lights as a live eye does",
}
_FILES_DOOR = f"""\
# A door without hardware: each image in the folder is one visitor.
[door]
name = "{DOOR}"
key_file = "{DOOR}.key"
state_dir = "state"

[camera]
source = "files"
folder = "visitors"

[lock]
driver = "simulated"
open_seconds = 1.0

[liveness]
enabled = false  # A still image can never pass it.
"""


@dataclass(frozen=True, slots=True)
class Narrator:
    scene: Callable[[str], None]
    detail: Callable[[str], None]
    verdict: Callable[[bool, str], None]  # With whether the door opened.


def run_demo(folder: Path, tell: Narrator) -> None:
    """Fills an empty folder. Raises if the door does anything but what the story needs."""
    tell.scene("At the office, Ada, Ben and Chloe are enrolled from rendered pictures.")
    _draw_pictures(folder)
    with Site.create(folder / "site", PASSPHRASE) as site:
        enrol_paths(site, [folder / "eyes"])
        eyes = sum(len(person.usable_eyes) for person in site.people())
        tell.detail(f"The encrypted site now holds {eyes} eyes.")
        write_door_key(folder / f"{DOOR}.key", pair(site, DOOR, everyone=True).key)
        (folder / "door.toml").write_text(_FILES_DOOR, encoding="utf-8")
        config = replace(
            load_config(folder / "door.toml"),
            camera=CONFIG.camera,
            lights=CONFIG.lights,
            liveness=CONFIG.liveness,
        )

        def send_bundle() -> None:
            bundle = folder / f"{DOOR}.bundle"
            bundle.write_bytes(export_bundle(site, DOOR).bundle)
            install_bundle(bundle, config)

        send_bundle()
        with _running(config, tell) as door:
            door.wait_for(Kind.READY)
            tell.detail("The front door has its signed bundle, and is locked and watching.")
            door.visit("Ada", "Ada looks into the camera.", admitted=True)
            door.visit("Ben", "Ben looks into the camera, wearing glasses.", admitted=True)
            door.visit("stranger", "A stranger looks into the camera.", admitted=False)
            door.visit("print", "The stranger holds up a print of Ada's eye.", admitted=False)
            door.visit(
                "cut-out",
                "The stranger cuts out the print's pupil, and looks through the hole.",
                admitted=False,
            )
            tell.scene("Ben leaves the firm. The office revokes him and sends a new bundle.")
            revoke(site, "Ben")
            send_bundle()
            door.wait_for(Kind.BUNDLE)
            tell.detail("The door takes it up without a restart.")
            door.visit("Ben", "Ben tries again.", admitted=False)


def _draw_pictures(folder: Path) -> None:
    shots = {
        f"eyes/{name}/{side}/{shot}.png": (identity, shot)
        for name, identities in EYES.items()
        for side, identity in zip(("left", "right"), identities, strict=True)
        for shot in range(1, _SHOTS + 1)
    }
    shots |= {f"visitors/{name.lower()}.png": (left, 0) for name, (left, _) in EYES.items()}
    shots["visitors/stranger.png"] = STRANGER, 0
    images = map_in_parallel(lambda which: photograph(*which), shots.values())
    pictures = dict(zip(shots, images, strict=True))
    ada = pictures["visitors/ada.png"]
    pictures["pictures/iris.png"] = draw_boundaries(ada, read_eye(ada))
    pictures["pictures/liveness.png"] = film_strip()
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode_png(picture))


@dataclass(frozen=True, slots=True)
class _DemoDoor:
    config: Config
    events: Queue[Event]
    daemon: Future[None]
    tell: Narrator

    def visit(self, who: str, scene: str, *, admitted: bool) -> None:
        """Tells what the daemon reported, whatever the story expects."""
        self.tell.scene(scene)
        arrived = time.monotonic()
        mark_of(self.config, who).touch()
        try:
            event = self.wait_for(Kind.UNLOCKED, Kind.DENIED)
            if admitted and event.event == Kind.DENIED:  # The lights are random, as are blinks.
                self.tell.detail(f"Refused as {event.reason}, so {who} looks again.")
                event = self.wait_for(Kind.UNLOCKED, Kind.DENIED)
        finally:
            mark_of(self.config, who).unlink()
        if event.event == Kind.UNLOCKED:
            seconds = time.monotonic() - arrived
            self.tell.verdict(True, f"Unlocked for {event.person} after {seconds:.1f} s.")
            self.wait_for(Kind.LOCKED)
            self.tell.detail("The door locks again.")
        else:
            why = _WHY.get(event.reason or "", "").format(person=event.person) or event.reason
            self.tell.verdict(False, f"The door stays locked: {why}.")
        if (event.person if event.event == Kind.UNLOCKED else None) != (who if admitted else None):
            raise EdgeIrisError("That should not have happened, so the demo stops here.")

    def wait_for(self, *kinds: Kind) -> Event:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if self.daemon.done():
                self.daemon.result()
                break
            with suppress(Empty):
                event = self.events.get(timeout=0.2)
                if event.event in kinds:
                    return event
                if event.event == Kind.FAULT:
                    self.tell.detail(f"The door reports a fault: {event.reason}")
        raise EdgeIrisError(f'The demo\'s door never reported "{kinds[0]}".')


@contextmanager
def _running(config: Config, tell: Narrator) -> Iterator[_DemoDoor]:
    events: Queue[Event] = Queue()
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        daemon = thread.submit(
            run_door,
            config,
            events.put,
            open_doorway=open_demo_doorway,
            pins=SimulatedPins(),
            stop=stop,
        )
        try:
            yield _DemoDoor(config, events, daemon, tell)
        finally:
            stop.set()
