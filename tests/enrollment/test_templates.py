import pytest

from edge_iris.enrollment.templates import enrol_eye
from edge_iris.vision.search import Gallery, identify
from tests.vision.rendered import picture, template


def test_images_of_one_eye_make_an_entry_that_knows_it():
    gallery = Gallery.of([enrol_eye([template(1, shot) for shot in range(3)])])
    assert [bool(identify(picture(eye, 7), gallery).match) for eye in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("eyes", "message"), [([], "at least one"), ([1, 2], "index 1 "), ([2, 1, 1], "index 0 ")]
)
def test_images_that_do_not_show_one_eye_are_refused(eyes, message):
    with pytest.raises(ValueError, match=message):
        enrol_eye([template(eye, shot) for shot, eye in enumerate(eyes)])
