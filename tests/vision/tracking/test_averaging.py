import numpy as np

from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.threshold import threshold
from edge_iris.vision.tracking.averaging import averaged
from tests.vision.rendered import enrolled_eye, picture


def noisy_frames(identity, count, noise=14):
    rng, clean = np.random.default_rng(identity), picture(identity, 5, iris_radius=55)
    frames = (
        np.roll(clean, rng.integers(-3, 4, 2), (0, 1)) + rng.normal(0, noise, clean.shape)
        for _ in range(count)
    )
    return [read_eye(frame.clip(0, 255).astype(np.uint8)) for frame in frames]


def from_enrolled(reading, identity):
    return distance(reading.code, enrolled_eye(identity).code)


def test_the_mean_of_noisy_frames_is_closer_than_the_best_of_them():
    frames = noisy_frames(1, 8)
    best = min(from_enrolled(frame, 1) for frame in frames)
    assert from_enrolled(averaged(frames[0], frames), 1) < best - 0.01


def test_another_eye_shown_in_between_adds_nothing():
    own, other = noisy_frames(2, 3), noisy_frames(1, 8)
    mixed = averaged(own[0], [*other[:4], *own, *other[4:]])
    assert mixed.template.to_bytes() == averaged(own[0], own).template.to_bytes()
    assert from_enrolled(mixed, 1) > threshold(1)
