import numpy as np
import pytest

from edge_iris.images.pictures import decode_image
from edge_iris.research.kadim import experiments
from edge_iris.research.kadim.experiments import STRICT
from edge_iris.research.kadim.page import verdict
from edge_iris.research.run import Run
from edge_iris.vision.pipeline import read_eye
from tests.research.eyes import made_up, png


@pytest.fixture(scope="module")
def shape():
    image = decode_image(png(0, 0), "")
    return experiments.describe(image, read_eye(image).eye).shape


def measure(shape, people, *, own, seed=0):
    """Each code is its eye's own, or else that of a photograph that shares nothing with others."""
    samples = made_up(people, [None] * 3, ("left", "right"))
    codes = np.random.default_rng(0).random((len(samples), 1, 30))
    codes = np.repeat(codes[::3], 3, axis=0) if own else codes
    return experiments.measure(samples, np.repeat(codes, shape[0], axis=1), Run(seed, draws=8))


def test_perfect_features_reproduce_the_rate_and_admit_nobody(shape):
    findings = measure(shape, 12, own=True)
    assert findings.protocols[STRICT].k_means.mean == 1
    assert findings.strangers_admitted.mean == 0
    assert verdict(findings, in_colour=True).headline == (
        "The printed 86% reproduces on this folder, but the printed gain from k-means does not."
    )


def test_no_protocol_that_claims_to_hold_an_image_out_lets_it_in(shape):
    findings = measure(shape, 12, own=False)
    for name, figures in findings.protocols.items():
        assert (figures.k_means.mean < 0.25) == name.endswith("not enrolled"), name
    judged = verdict(findings, in_colour=False)
    assert judged.headline.startswith("The printed 86% does not reproduce")
    assert "no colour" in judged.points[-1]


def test_the_seed_chooses_ten_different_people_for_each_draw(shape):
    splits = measure(shape, 12, own=True).splits
    assert all(len({images[0][:3] for images in draw}) == 10 for draw in splits)
    assert splits[0] != splits[1]
    assert splits != measure(shape, 12, own=True, seed=1).splits


def test_fewer_than_ten_people_support_no_verdict(shape):
    findings = measure(shape, 4, own=True)
    assert findings.strangers_admitted is None
    assert "too small" in verdict(findings, in_colour=True).headline


def test_features_of_the_session_do_not_pass_for_features_of_the_eye(shape):
    samples = made_up(10, [1, 1, 1, 2, 2, 2, 2])
    of_session = np.random.default_rng(0).random((10, 2, 1, 30))
    codes = [of_session[int(s.person), s.session - 1].repeat(shape[0], axis=0) for s in samples]
    findings = experiments.measure(samples, codes, Run(0, draws=2))
    assert findings.sessions_apart
    for name, figures in findings.protocols.items():
        assert (figures.k_means.mean < 0.4) == name.endswith("not enrolled"), name
