import math
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from edge_iris.simulation.eyes import render
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.rooms import render_face
from edge_iris.simulation.scene import good_scene
from edge_iris.vision.channel import to_grey
from edge_iris.vision.overlay import usable_mask
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.segmentation.segment import find_eyes


def test_the_models_are_under_a_megabyte():
    models = [file for file in files("edge_iris.vision").iterdir() if file.name.endswith(".onnx")]
    assert 0 < sum(len(model.read_bytes()) for model in models) < 1_000_000


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("radius", "centre", "dilation"),
    [
        (40, (110, 400), 0.4),
        (100, (400, 200), 0.25),
        (100, (130, 240), 0.6),
        (210, (320, 240), 0.4),
    ],
)
def test_boundaries_are_where_they_were_drawn(radius, centre, dilation, colour):
    scene = replace(good_scene(5, 0, colour), iris_radius=radius, centre=centre, dilation=dilation)
    (eye,) = find_eyes(to_grey(render(scene).image))
    assert math.dist((eye.iris.x, eye.iris.y), centre) < 0.05 * radius
    assert eye.iris.radius == pytest.approx(radius, rel=0.05)
    assert eye.pupil.radius == pytest.approx(dilation * radius, abs=0.02 * radius)


@pytest.mark.parametrize("outlook", [None, Outlook("window"), Outlook("blinds")])
def test_a_grey_pupil_is_drawn_rightly_under_haze_and_reflections(outlook):
    scene = replace(good_scene(5), iris_radius=80, dilation=0.45, haze=0.6, outlook=outlook)
    (eye,) = find_eyes(render(scene).image)
    assert eye.pupil.radius == pytest.approx(36, abs=2)


def test_the_mask_leaves_out_lids_and_glints():
    scene = replace(good_scene(5), openness=0.7, centre=(320, 240), glints=((0.6, 0.3, 0.08),))
    drawn = render(scene)
    found, truth = usable_mask(read_eye(drawn.image), (480, 640)) > 0, drawn.visible > 0.5
    assert (found & truth).sum() / (found | truth).sum() > 0.85
    glint = np.unravel_index((drawn.image * drawn.iris).argmax(), truth.shape)
    assert not found[glint[0] + 4, glint[1]]


def test_both_eyes_of_a_face_are_found():
    one, other = find_eyes(render_face(1, 2, size=(1600, 900)))
    assert abs(one.iris.x - other.iris.x) == pytest.approx(10.4 * 50, rel=0.03)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (33, 20_000), (480, 640)])
def test_a_blank_frame_of_any_shape_has_no_eye(shape):
    assert find_eyes(np.full(shape, 90, np.uint8)) == []
