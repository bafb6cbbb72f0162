from dataclasses import replace

import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.images.pictures import decode_image
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.status import DoorState, door_status
from edge_iris.site.gallery import derive
from edge_iris.site.gallery.derive import refresh_templates, remove_image
from edge_iris.site.gallery.eyes import fused_templates, image_file, images_of, store_eye
from edge_iris.site.site import NotFoundError
from edge_iris.vision import pipeline_version
from edge_iris.vision.pipeline import read_eyes
from edge_iris.vision.refusal import Refusal
from tests.site.samples import at_the_door, enrol, opened_for, png, rules_at, shots, who_is


@pytest.fixture
def upgrade(monkeypatch):
    """Move to a new pipeline, which finds nothing in the given files."""

    def move(*blind_to):
        def decode(data, name):
            return decode_image(data, name) * (data not in blind_to)

        monkeypatch.setattr(
            pipeline_version, "PIPELINE_VERSION", pipeline_version.PIPELINE_VERSION + 1
        )
        monkeypatch.setattr(derive, "decode_image", decode)

    return move


def test_a_new_pipeline_derives_templates_from_the_images_once(site, upgrade):
    enrol(site, alice=1)
    pair(site, "front", everyone=True)
    [eye] = site.person("alice").eyes
    store_eye(site, "alice", "left", b"in a form that only the old pipeline read", replaces=eye)
    upgrade()
    assert at_the_door(site, "front").header.pipeline_version == pipeline_version.PIPELINE_VERSION
    assert who_is(site, 1) == "alice"
    assert refresh_templates(site) == 0
    upgrade()
    assert door_status(site, "front").state == DoorState.CHANGED


def test_an_eye_that_no_longer_passes_is_kept_and_tried_again_by_the_next(site, upgrade):
    enrol_files(site, shots("alice/left", 1, [0]) + shots("bob/left", 2))
    pair(site, "front", everyone=True)
    upgrade(png(1), png(2))
    assert list(rules_at(site, "front")) == ["bob"]
    assert site.person("alice").eyes[0].problem
    assert [image_file(site, image.record.id) for image in images_of(site, "alice")] == [png(1)]
    assert site.person("bob").eyes[0].images == 1
    upgrade()
    assert list(rules_at(site, "front")) == ["alice", "bob"]
    assert site.person("bob").eyes[0].images == 2


def test_each_export_names_an_eye_that_no_longer_passes(site, upgrade):
    enrol(site, alice=1, bob=2)
    pair(site, "front", everyone=True)
    upgrade(png(1))
    for _ in range(2):
        [(warning, _)] = export_bundle(site, "front").warnings
        assert "alice's left eye (no eye)" in warning
    assert not enrol(site, mallory=1).any_enrolled


def test_new_images_mend_a_failed_eye(site, upgrade):
    enrol(site, alice=1)
    upgrade(png(1))
    enrol_files(site, shots("alice/left", 1))
    assert [(eye.problem, eye.images) for eye in site.person("alice").eyes] == [("", 1)]
    assert who_is(site, 1) == "alice"


def test_removing_an_image_leaves_the_eye_as_if_it_had_never_been_there(site):
    enrol(site, alice=1)
    before = fused_templates(site, site.person("alice"))
    enrol_files(site, shots("alice/left", 1))
    assert fused_templates(site, site.person("alice")) != before
    first, second = (image.record.id for image in images_of(site, "alice"))
    assert fused_templates(site, remove_image(site, second)) == before
    assert remove_image(site, first).eyes == ()
    for missing in (first, 10**30):
        with pytest.raises(NotFoundError):
            remove_image(site, missing)


@pytest.fixture
def gate(monkeypatch):
    """Move to a new pipeline, whose gate passes or refuses every image."""

    def move(refusal):
        def read(image):
            return [replace(reading, refusal=refusal) for reading in read_eyes(image)]

        monkeypatch.setattr(derive, "read_eyes", read)
        version = pipeline_version.PIPELINE_VERSION + 1
        monkeypatch.setattr(pipeline_version, "PIPELINE_VERSION", version)

    return move


def test_a_stricter_gate_drops_no_eye_whose_images_match_and_a_kinder_one_returns_the_rest(
    site, gate
):
    enrol_files(site, shots("alice/left", 1) + shots("bob/left", 2, [0]))
    pair(site, "front", everyone=True)
    gate(Refusal.NO_TEXTURE)
    assert opened_for(site, 1, 2, 3) == ["alice", None, None]
    gate(None)
    assert opened_for(site, 1, 2, 3) == ["alice", "bob", None]
