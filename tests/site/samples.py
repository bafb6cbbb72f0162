"""Rendered eyes and small steps that the site's tests share."""

from functools import cache
from itertools import count

import numpy as np

from benchmarks.alterations import LENSES
from edge_iris.enrollment.enrol import enrol_files
from edge_iris.images.pictures import decode_image, encode_png
from edge_iris.protocol import stick as layout
from edge_iris.protocol.bundle import open_bundle
from edge_iris.protocol.messages import Capture, CapturedImage, Receipt, Stamp
from edge_iris.protocol.sealing import seal
from edge_iris.simulation.eyes import photograph
from edge_iris.site.doors.collect import collect
from edge_iris.site.doors.export import export_bundle, site_gallery
from edge_iris.vision import pipeline_version
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery, identify
from tests.vision.rendered import picture as rendered_picture

PASSPHRASE = "correct horse battery staple"
CHEAP_KDF = 4
UNSEEN_SHOT = 9

_SEQUENCE = count(1)


@cache
def png(eye, shot=0, colour=False):
    return encode_png(photograph(eye, shot, colour=colour))


def png_in_lens(eye):
    """Its pupil is narrow enough that the quality gate lets the lens pass."""
    image = rendered_picture(eye, dilation=0.36)
    wearing = LENSES["lens with spokes"]
    return encode_png(wearing(image, read_eye(image).eye.iris, np.random.default_rng(0)))


def capture(name, left=None, right=None, at=0.0, **more):
    sides = [(side, eye) for side, eye in (("left", left), ("right", right)) if eye]
    images = tuple(CapturedImage(side, png(eye, n)) for side, eye in sides for n in (0, 1))
    return Capture(name, at, images, **more)


def shots(folder, eye, numbers=(0, 1), colour=False):
    return [(f"eyes/{folder}/{eye}-{n}.png", png(eye, n, colour)) for n in numbers]


def enrol(site, **eyes):
    """enrol(site, alice=1) gives alice the rendered eye 1 as her left."""
    files = [file for name, eye in eyes.items() for file in shots(f"{name}/left", eye, [0])]
    return enrol_files(site, files)


def refusals(enrolment):
    pictures = (picture for person in enrolment.people for picture in person.pictures)
    return {p.path.removeprefix("eyes/"): p.reason for p in pictures if p.reason}


def who_is(site, eye):
    gallery, names = site_gallery(site)
    match = identify(decode_image(png(eye, UNSEEN_SHOT), "visitor"), gallery).match
    return match and names[match.index]


def at_the_door(site, door):
    """Export, and open the bundle as the door would."""
    path = site.path.parent / "exported.bundle"
    path.write_bytes(export_bundle(site, door).bundle)
    return open_bundle(path, site.door_key(door), pipeline_version.PIPELINE_VERSION)


def opened_for(site, *visitors, door="front"):
    """Whom the door's next bundle takes each rendered eye, or picture, for."""
    bundle = at_the_door(site, door)
    gallery = Gallery.from_bytes(bundle.gallery)
    seen = (decode_image(png(v, UNSEEN_SHOT), "") if isinstance(v, int) else v for v in visitors)
    matches = (identify(picture, gallery).match for picture in seen)
    return [match and bundle.owners[match.index].name for match in matches]


def rules_at(site, door):
    return {person.name: person.rules for person in at_the_door(site, door).owners}


def report(site, door, message):
    return collect(site, [("report.sealed", seal(site.door_key(door), message))])


def confirm(site, door):
    """Bring back a receipt for the last bundle."""
    return report(site, door, receipt_for(site.door(door).serial))


def receipt_for(serial, problem=""):
    """Each call gives the next in the sequence of one SD card."""
    return Receipt(serial, 0.0, problem, Stamp("card", next(_SEQUENCE), serial or 0, 0))


def write_back(stick, key, *, receipt, log, config, captures=()):
    """Put these on a stick as a door would. Returns the door's folder."""
    folder = layout.door_folder(stick, key.door)
    for stem, message in (("receipt", receipt), ("config", config), (layout.log_stem(log), log)):
        layout.put_report(folder, stem, seal(key, message))
    for capture in captures:
        layout.put_capture(folder, capture)
    return folder


def site_bytes(site):
    return b"".join(path.read_bytes() for path in sorted(site.path.iterdir()))
