import numpy as np

from edge_iris.images.pictures import decode_image
from edge_iris.research.kadim import steps
from edge_iris.research.run import Run
from edge_iris.research.transformers import KadimFeatures
from edge_iris.vision.pipeline import read_eye
from tests.research.eyes import made_up, png


def describe(identity, shot):
    image = decode_image(png(identity, shot), "")
    reading = read_eye(image)
    return steps.describe(image, reading)


def test_the_steps_start_at_the_printed_features_and_each_changes_them():
    vectors = describe(0, 0).vectors
    printed = KadimFeatures().transform([decode_image(png(0, 0), "")])[0]
    np.testing.assert_allclose(vectors[0], printed, rtol=1e-5)
    assert len({vector.tobytes() for vector in vectors}) == len(vectors)


def test_only_scaling_is_left_between_the_last_min_max_step_and_the_door():
    described = describe(0, 0)
    doors = np.arctanh(described.template.tiles[:, ::4])
    # The door lists its features band by band, and the paper in the order of their selection.
    ours = described.vectors[-1].reshape(4, 16, 6)[..., [0, 1, 2, 5, 3, 4]]
    for our_ring, door_ring in zip(ours, doors, strict=True):
        filled = door_ring.any(axis=-1)
        alike = np.corrcoef(our_ring[filled].T, door_ring[filled].T).diagonal(6)
        np.testing.assert_allclose(alike, 1, atol=1e-4)


def test_the_last_step_tells_rendered_eyes_apart():
    described = [describe(2 * person, shot) for person in range(4) for shot in range(3)]
    measured = steps.measure(made_up(4, [None] * 3), described, Run(0, draws=3))
    assert measured.images_enrolled == 2
    assert measured.steps[-1].right_eye_first.mean == 1
    assert measured.steps[-1].strangers_admitted.mean == 0
