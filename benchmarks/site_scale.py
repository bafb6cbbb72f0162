"""Times the site's operations at several sizes.

    python -m benchmarks.site_scale [--people 1000 10000]

Everybody in the filled site has two eyes with copies of one rendered template and no image.
Export does not depend on what the templates hold and reads no image; a real site's backup is
larger by its images. The newcomers are rendered eyes, and go through the whole of enrolment.
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.enrollment.pictures import Verdict
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.bundle import open_bundle
from edge_iris.simulation.eyes import photograph
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.gallery.eyes import store_eye
from edge_iris.site.people.editing import add_person, revoke
from edge_iris.site.site import Site
from edge_iris.site.upkeep.privacy import erase
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.pipeline_version import PIPELINE_VERSION

PASSPHRASE = "a benchmark's passphrase"
NEWCOMERS, SHOTS = 20, 3


@contextmanager
def timed(label):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"  {label:<42}{wall:8.3f} s {cpu:8.3f} s of CPU", flush=True)


def fill(path, people, fused):
    with Site.create(path, PASSPHRASE) as site, site.transaction():
        pair(site, "front", everyone=True)
        for number in range(people):
            person = add_person(site, f"Person {number}")
            for side in ("left", "right"):
                store_eye(site, person.id, side, fused)


def measure(folder, people, fused, newcomers):
    print(f"{people:,} people")
    fill(folder / "site", people, fused)
    with timed("open the site (mostly the passphrase)"):
        site = Site.open(folder / "site", PASSPHRASE)
    with site:
        with timed("export everybody, and write the file"):
            (folder / "front.bundle").write_bytes(export_bundle(site, "front").bundle)
        megabytes = (folder / "front.bundle").stat().st_size / 1e6
        with timed(f"check and decrypt that bundle ({megabytes:.0f} MB)"):
            bundle = open_bundle(folder / "front.bundle", site.door_key("front"), PIPELINE_VERSION)
        assert bundle.header.people == people
        with timed("revoke one, and list the doors"):
            revoke(site, "Person 0")
            door_statuses(site)
        with timed("erase one"):
            erase(site, ["Person 1"])
        with timed(f"enrol {NEWCOMERS} people from {len(newcomers)} images"):
            enrolment = enrol_files(site, newcomers)
        print(f"  ({enrolment.count(Verdict.ENROLLED)} of those images were enrolled)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000])
    sizes = parser.parse_args().people
    fused = enrol_eye([read_eye(photograph(0, shot)).template for shot in range(SHOTS)]).to_bytes()
    newcomers = [
        (f"new/{n}/{side}/{shot}.png", encode_png(photograph(2 * n + offset, shot)))
        for n in range(NEWCOMERS)
        for offset, side in ((1, "left"), (2, "right"))
        for shot in range(SHOTS)
    ]
    for people in sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), people, fused, newcomers)


if __name__ == "__main__":
    main()
