import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.liveness.known_iris import is_wholly
from edge_iris.vision.pipeline import read_eye


@pytest.fixture(scope="module")
def codes():
    return [read_eye(photograph(*which)).code for which in ((1, 0), (1, 1), (2, 1))]


def test_the_owners_iris_is_wholly_theirs_and_a_strangers_is_not(codes):
    enrolled, own, other = codes
    assert (is_wholly(own, enrolled), is_wholly(other, enrolled)) == (True, False)


@pytest.mark.parametrize(
    "part", [np.s_[..., 64:192], np.s_[..., 128:], np.s_[:, :8]], ids=["side", "below", "inner"]
)
def test_nor_is_one_with_half_of_a_forgers_in_it(codes, part):
    enrolled, own, other = codes
    signs = own.signs().copy()
    signs[part] = other.signs()[part]
    assert not is_wholly(IrisCode.of(signs, own.dilation), enrolled)
