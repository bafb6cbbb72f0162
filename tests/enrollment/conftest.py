import pytest

from edge_iris.site.doors.pairing import pair


@pytest.fixture
def key(site):
    """Of the door "front", which admits everyone."""
    return pair(site, "front", everyone=True).key
