import numpy as np
import pytest

from edge_iris.vision.tracking.remnant import remnant


@pytest.mark.parametrize("period", [5, 8, 13])
@pytest.mark.parametrize("side", [64, 96, 145])
def test_a_flat_picture_holds_no_trace_of_slanting_stripes(side, period):
    rows, columns = np.indices((side, side))
    stripes = ((rows + columns) % period < period / 2).astype(np.float32)
    assert np.abs(remnant(np.full_like(stripes, 0.5), stripes, side / 2)).max() < 1e-4
