import numpy as np

from edge_iris.vision.remnant import remnant


def test_a_flat_picture_holds_no_trace_of_slanting_stripes():
    rows, columns = np.indices((96, 96))
    stripes = ((rows + columns) % 8 < 4).astype(np.float32)
    assert np.abs(remnant(np.full_like(stripes, 0.5), stripes, 48)).max() < 1e-4
