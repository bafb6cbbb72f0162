import pytest

from edge_iris.site.doors.pairing import pair
from tests.site.doors.doorside import Doorside
from tests.site.samples import enrol


@pytest.fixture
def front(site, tmp_path):
    """Paired for ada and bob, with no bundle yet."""
    enrol(site, ada=1, bob=2)
    return Doorside(tmp_path / "door", pair(site, "front", everyone=True, time_zone="UTC").key)
