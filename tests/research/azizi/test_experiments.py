import numpy as np

from edge_iris.research.azizi import experiments
from edge_iris.research.azizi.experiments import CHOSEN, HELD_OUT, SESSIONS_APART, TRAINING_TESTED
from edge_iris.research.azizi.page import verdict
from edge_iris.research.run import Run
from tests.research.eyes import made_up

CASIA = [1, 1, 1, 2, 2, 2, 2]


def measure(samples, shared_by):
    """Samples for which `shared_by` gives the same answer get the same vector."""
    rng = np.random.default_rng(0)
    vectors = {shared_by(sample): rng.normal(size=8) for sample in samples}
    keys = [(CHOSEN, 21), (CHOSEN, 56), ("Another reading", 21)]
    described = [dict.fromkeys(keys, vectors[shared_by(sample)]) for sample in samples]
    return experiments.measure(samples, described, Run(0, draws=2))


def mean(findings, protocol):
    return np.mean([f.recognised.mean for f in findings.figures if f.protocol == protocol])


def test_perfect_features_reproduce_the_paper_and_admit_nobody():
    findings = measure(made_up(22, CASIA), lambda sample: sample.eye)
    assert findings.classes == [20]
    assert mean(findings, SESSIONS_APART) == 1
    assert {each.admitted.mean for each in findings.strangers} == {0}
    assert verdict(findings).tone == "good"


def test_features_of_the_session_fool_only_the_protocols_that_mix_sessions():
    findings = measure(made_up(20, CASIA), lambda sample: (sample.eye, sample.session))
    assert mean(findings, SESSIONS_APART) < 0.2
    assert mean(findings, HELD_OUT) > 0.7
    assert verdict(findings).headline == "The printed figures do not reproduce on this folder."
    for split in findings.splits[0][SESSIONS_APART]:
        assert [name[-1] for name in split["training"] + split["tested"]] == list("3456012")


def test_noise_is_recognised_only_where_training_images_are_tested():
    findings = measure(made_up(10, [None] * 5), lambda sample: sample.name)
    assert findings.protocols[0] == HELD_OUT
    for protocol in findings.protocols:
        assert (mean(findings, protocol) > 0.3) == (protocol == TRAINING_TESTED)
    assert "too small" in verdict(findings).headline
