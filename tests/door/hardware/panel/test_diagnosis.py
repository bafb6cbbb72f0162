import pytest

from edge_iris.door.config import PanelConfig
from edge_iris.door.hardware.panel.diagnosis import Diagnosis
from edge_iris.door.hardware.panel.line import SentFrame

ACK = SentFrame(bytes.fromhex("5381080005400000"))


@pytest.mark.parametrize(
    ("afterwards", "cause"),
    [((False, False), "silent"), ((True, False), "noise"), ((True, True), "other readers")],
)
def test_a_line_that_has_worked_is_judged_by_what_came_after(afterwards, cause):
    diagnosis = Diagnosis(PanelConfig(), 0)
    diagnosis.replied(ACK, usable=True, now=10)
    diagnosis.heard(True, True, 10.4)
    diagnosis.heard(*afterwards, 12.9)
    assert diagnosis.fault(12.9) is None
    assert cause in diagnosis.fault(13.1)
