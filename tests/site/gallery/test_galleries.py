"""A site whose people all mirror the same blinds."""

from functools import cache

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.images.pictures import encode_png
from edge_iris.site.access.own_rules import allow
from edge_iris.site.doors import pairing
from edge_iris.site.doors.export import export_bundle, site_gallery
from edge_iris.site.doors.status import doors_needing_export
from edge_iris.site.gallery.tightened import tightening_warning
from edge_iris.site.upkeep import privacy
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import threshold
from tests.site.samples import at_the_door, enrol, png, refusals
from tests.vision.rendered import behind_blinds, template_behind_blinds

STRANGERS = range(10, 16)


@cache
def mirroring(eye, shot=0):
    return encode_png(behind_blinds(eye, shot))


def enrol_both_eyes(site, **people):
    files = [
        (f"eyes/{name}/{side}/0.png", mirroring(eye))
        for name, eyes in people.items()
        for side, eye in zip(("left", "right"), eyes, strict=True)
    ]
    return enrol_files(site, files)


def strangers_admitted(gallery):
    limit = threshold(len(gallery))
    return sum(bool(gallery.search(template_behind_blinds(n, 1), limit)) for n in STRANGERS)


def test_everyone_is_enrolled_and_named_and_no_stranger_is_identified(site):
    assert not refusals(enrol_both_eyes(site, ada=(0, 1), bob=(2, 3), cy=(4, 5)))
    assert "tightened for 6 eyes" in tightening_warning(site)
    assert "ada, bob, cy." in tightening_warning(site)
    assert strangers_admitted(site_gallery(site)[0]) == 0


def test_an_enrolled_eye_is_still_refused_under_another_name(site):
    enrol_both_eyes(site, ada=(0, 1), bob=(2, 3))
    again = enrol_files(site, [("eyes/eve/left/1.png", mirroring(0, 1))])
    assert "ada" in refusals(again)["eve/left/1.png"]


def test_a_door_of_one_eye_learns_from_the_whole_site_and_does_not_forget(site):
    enrol_files(site, [("eyes/ada/left/0.png", mirroring(0))])
    pairing.pair(site, "front")
    allow(site, "ada", "front")
    assert strangers_admitted(Gallery.from_bytes(at_the_door(site, "front").gallery)) > 0

    enrol_both_eyes(site, bob=(2, 3), cy=(4, 5), dee=(6, 7))
    assert doors_needing_export(site) == ["front"]
    assert any("tightened" in text for text, _ in export_bundle(site, "front").warnings)
    for name in [person.name for person in site.people() if person.name != "ada"]:
        privacy.erase(site, [name])
        bundle = at_the_door(site, "front")
        assert bundle.header.tightened_eyes == 1
        assert strangers_admitted(Gallery.from_bytes(bundle.gallery)) == 0


def test_enrolling_clean_eyes_afterwards_does_not_end_it(site):
    sides = {"left": 0, "right": 2}
    faint = {side: encode_png(behind_blinds(eye, grey=34.0)) for side, eye in sides.items()}
    enrol_files(site, [(f"eyes/ada/{side}/0.png", data) for side, data in faint.items()])
    warning = tightening_warning(site)
    enrol(site, bob=22, cy=23)
    assert tightening_warning(site) == warning != ""


def test_replacing_the_images_ends_it(site):
    enrol_both_eyes(site, ada=(0, 1))
    assert tightening_warning(site)
    clean = [("eyes/ada/left/new.png", png(0)), ("eyes/ada/right/new.png", png(1))]
    enrol_files(site, clean, replace=True)
    assert tightening_warning(site) == ""


def test_a_clean_site_hears_nothing(site):
    enrol(site, ada=0, bob=1, cy=2)
    assert tightening_warning(site) == ""
