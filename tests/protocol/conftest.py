import pytest

from edge_iris.protocol.keys import SiteKeys


@pytest.fixture
def site_keys():
    return SiteKeys.generate()


@pytest.fixture
def key(site_keys):
    return site_keys.door_key("front")
