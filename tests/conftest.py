import pytest

from edge_iris.site.site import Site
from tests.site.samples import CHEAP_KDF, PASSPHRASE


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path / "site", PASSPHRASE, kdf_cost=CHEAP_KDF) as site:
        yield site


@pytest.fixture
def other_program(site):
    """The same site, as a second program has it open."""
    with Site.open(site.path, PASSPHRASE) as other:
        yield other
