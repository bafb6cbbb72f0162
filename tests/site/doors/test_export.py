"""A bundle is packed without holding the site, so others may change it meanwhile."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.people.editing import revoke
from edge_iris.site.site import Site
from edge_iris.site.upkeep.privacy import erase
from tests.site.doors.doorside import Doorside, standing
from tests.site.samples import PASSPHRASE, enrol


@pytest.mark.parametrize("change", [revoke, lambda site, name: erase(site, [name])])
def test_a_change_made_while_a_bundle_is_packed_is_in_it(site, tmp_path, change):
    enrol(site, ada=1, bob=2)
    door = Doorside(tmp_path / "door", pair(site, "front", everyone=True).key)
    with Site.open(site.path, PASSPHRASE) as other_program:
        changes = [lambda: change(other_program, "bob")]
        made = export_bundle(site, "front", lambda *_: changes and changes.pop()())
    (stick := door.stick()).joinpath("front.bundle").write_bytes(made.bundle)
    read_folder(site, door.plug(stick))
    assert (door.admits(), standing(site)) == ({"ada"}, ("up to date", set(), None))


def test_an_export_that_is_overtaken_still_lets_colleagues_work(site):
    enrol(site, ada=1, bob=2, cy=3)
    pair(site, "front", everyone=True)
    leavers = ["bob", "cy"]
    with ThreadPoolExecutor(1) as colleague:

        def revoke_next(*_):
            if leavers:
                colleague.submit(revoke, site, leavers.pop()).result(timeout=30)

        assert export_bundle(site, "front", revoke_next).status.people == 1
