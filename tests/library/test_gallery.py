import math
import os
import pickle

import numpy as np
import pytest

from edge_iris import Gallery, Template, UnusableImage
from edge_iris.images.pictures import encode_png
from edge_iris.vision import pipeline_version
from edge_iris.vision.threshold import threshold
from tests.vision.rendered import picture, template


@pytest.fixture
def gallery():
    made = Gallery()
    made.add("Zoë\n李", [template(1, 0), template(1, 1)])
    made.add(np.int64(0), template(2))
    return made


def test_owners_are_named_and_a_stranger_is_not(gallery):
    owner, stranger = gallery.identify(template(1, 2)), gallery.identify(template(3))
    assert (owner.name, stranger.name, stranger.refusal) == ("Zoë\n李", None, None)
    assert owner.distance < owner.threshold == threshold(2) < stranger.distance < 0.5
    assert stranger.distance == min(gallery.distances(template(3)).values())
    assert gallery.identify(template(2, 1))  # Although the name is 0.
    assert not stranger


def test_a_poor_picture_is_not_a_stranger_and_a_missing_file_is_an_error(gallery):
    poor = gallery.identify(picture(1, blur=7))
    assert (poor.name, poor.refusal, poor.distance) == (None, "blurred", math.inf)
    with pytest.raises(UnusableImage, match=r"missing\.png"):
        gallery.identify("missing.png")


def test_an_empty_gallery_names_nobody_and_can_be_stored():
    assert Gallery.from_bytes(Gallery().to_bytes()).identify(template(1)).name is None


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (lambda: [template(3), template(4), template(5)], "do not all show one eye"),
        (lambda: [template(4), template(3), template(3, 1)], r"the rest: image 0\."),
        (lambda: [template(3), np.zeros((99, 99))], "Cannot use image 1: no eye"),
        (list, "at least one image"),
    ],
)
def test_images_that_do_not_make_one_eye_add_nothing(gallery, images, message):
    with pytest.raises(ValueError, match=message):
        gallery.add("cy", images())
    assert len(gallery) == 2
    assert "cy" not in gallery


def test_a_second_eye_joins_a_name_and_both_leave_with_it(gallery, tmp_path):
    (path := tmp_path / "eye.png").write_bytes(encode_png(picture(3)))
    assert not gallery.identify(template(3, 1))
    gallery.add(0, str(path))
    assert [gallery.identify(template(eye, 1)).name for eye in (2, 3)] == [0, 0]
    gallery.remove(0)
    assert [gallery.identify(template(eye, 2)).name for eye in (1, 2, 3)] == ["Zoë\n李", None, None]
    with pytest.raises(KeyError):
        gallery.remove(0)


def test_a_saved_gallery_decides_the_same(gallery, tmp_path):
    gallery.save(path := tmp_path / "eyes.gallery")
    assert os.name != "posix" or path.stat().st_mode & 0o077 == 0
    for copy in Gallery.load(str(path)), pickle.loads(pickle.dumps(gallery)):
        assert copy.names == ["Zoë\n李", 0]
        for eye in 1, 2, 3:
            assert copy.identify(template(eye, 2)) == gallery.identify(template(eye, 2))


def test_any_flipped_bit_or_cut_is_refused(gallery):
    for stored in template(1), gallery:
        data = stored.to_bytes()
        for at in [*range(40), *range(40, len(data), 97), *range(len(data) - 8, len(data))]:
            flipped = bytearray(data)
            flipped[at] ^= 1 << at % 8
            for damaged in flipped, data[:at], data + data[: at + 1]:
                with pytest.raises(ValueError, match="damaged"):
                    type(stored).from_bytes(damaged)


def test_a_template_is_not_a_gallery(gallery, tmp_path):
    (path := tmp_path / "one").write_bytes(template(1).to_bytes())
    with pytest.raises(ValueError, match=r"one\. This is not an Edge Iris gallery"):
        Gallery.load(path)
    with pytest.raises(ValueError, match="not an Edge Iris template"):
        Template.from_bytes(gallery.to_bytes())


def test_what_another_pipeline_stored_is_refused(gallery, monkeypatch):
    stored = [(type(each), each.to_bytes(), pickle.dumps(each)) for each in (template(1), gallery)]
    monkeypatch.setattr(pipeline_version, "PIPELINE_VERSION", 99)
    for kind, data, pickled in stored:
        for load, given in (kind.from_bytes, data), (pickle.loads, pickled):
            with pytest.raises(ValueError, match=r"pipeline 99\. Read the images again"):
                load(given)
