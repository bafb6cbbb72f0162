from edge_iris.site.access.closures import set_lockdown
from edge_iris.site.doors.status import door_status
from edge_iris.site.store import exported


def test_an_empty_row_of_an_older_site_confirms_no_lockdown(site, front):
    front.update(site)
    door = site.door("front")
    with site.transaction():  # As 0.2.0 recorded a bundle that admits nobody.
        row = site.encrypt([], f"bundle {door.id} {door.serial}")
        exported.put_bundle(site.database, door.id, door.serial, row)
    set_lockdown(site, [], True)
    front.stick(site)
    assert door_status(site, "front").lockdown_words == "Lockdown not confirmed"
