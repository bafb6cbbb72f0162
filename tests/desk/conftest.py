from types import SimpleNamespace

import pytest
from argon2 import PasswordHasher, profiles

from edge_iris.desk.app import create_app
from edge_iris.desk.session import Desk
from edge_iris.site.site import Site
from edge_iris.site.store import vault
from edge_iris.site.team import operators
from edge_iris.site.team.operators import Role
from tests.desk.clerk import Clerk
from tests.desk.team import PASSWORD
from tests.site.samples import CHEAP_KDF, PASSPHRASE


@pytest.fixture(autouse=True)
def cheap_passphrases(monkeypatch):
    monkeypatch.setattr(vault, "SCRYPT_COST", CHEAP_KDF)


@pytest.fixture
def clock():
    return SimpleNamespace(now=1e9)


@pytest.fixture
def desk(site, clock):
    """Locks after ten minutes. To it, the `site` fixture is another program."""
    desk = Desk(site.path, 600, lambda: clock.now)
    yield desk
    desk.lock()


@pytest.fixture
def app(desk):
    app = create_app(desk)
    app.testing = True
    return app


@pytest.fixture
def clerk(app):
    clerk = Clerk(app)
    clerk.send("/unlock", passphrase=PASSPHRASE)
    return clerk


@pytest.fixture
def served(site, clock, monkeypatch):
    """The application for a team, with one operator of each role who is named after it."""
    monkeypatch.setattr(operators, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
    for role in Role:
        operators.add_operator(site, role, role, PASSWORD)
    desk = Desk(site.path, 600, lambda: clock.now, team=True)
    desk.open(Site.open(site.path, PASSPHRASE))
    app = create_app(desk)
    app.testing = True
    yield app
    desk.lock()
