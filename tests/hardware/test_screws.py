"""The screws in the manual's parts list, against the printed parts that they join."""

import re

import numpy as np

from tests.hardware.test_reader_head import MANUAL, is_blocked, pytestmark, triangles  # noqa: F401


def test_the_case_screws_grip_the_hood_and_stop_short_of_the_end_of_their_holes():
    length = int(re.search(r"M3 \u00d7 (\d+)", MANUAL.read_text(encoding="utf-8"))[1])
    under_head, hoods_back = triangles("case")[..., 2].min(), triangles("hood")[..., 2].min()
    tip = under_head + length
    assert tip - hoods_back >= 3
    for x, y in (-51, 37), (51, 37), (-51, -53), (51, -53):
        for part in "case", "hood":
            assert not is_blocked(np.array([x + 1, y, under_head - 1]), [x + 1, y, tip], part)
        assert is_blocked(np.array([x + 1.4, y, under_head]), [x + 1.4, y, tip])  # Its thread cuts.
