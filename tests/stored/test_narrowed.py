"""The first release did not record a bundle's times, so an upgraded site must warn of changes."""

import pytest

from edge_iris.site import site as sites
from edge_iris.site.doors.status import door_status
from tests.site.samples import PASSPHRASE
from tests.stored.released import FIRST, copy, record


@pytest.mark.parametrize(
    ("person", "line", "warned"),
    [
        (3, "made valid until 2031-06-30", {"cat"}),
        (3, 'allowed through "front" Tue 09:00-17:00', {"cat"}),
        (3, 'allowed through "lab" Tue 09:00-17:00', set()),
        (2, 'joined "Night"', {"bob"}),
        (1, "removed the right eye", {"ada"}),
        (1, "removed an image of the left eye", set()),
        (None, 'allowed the group "Night" through "front" Fri', {"bob", "Hál Ørn"}),
        (None, 'moved "front" to the time zone Europe/Berlin', {"bob", "cat", "Hál Ørn", "ivy"}),
    ],
)
def test_what_was_narrowed_after_the_last_bundle(tmp_path, monkeypatch, person, line, warned):
    path = copy("site", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(sites, "migrate", lambda *_: None)
        with sites.Site.open(path, PASSPHRASE) as unmigrated, unmigrated.transaction():
            stored = unmigrated.encrypt((2e9, line), f"history {person}")
            unmigrated.database.run("INSERT INTO history VALUES (NULL, ?, ?)", person, stored)
    with sites.Site.open(path, PASSPHRASE) as site:
        names = {left.name for left in door_status(site, "front").may_still_admit}
    assert names == warned | {name for name, _ in record(FIRST)["doors"]["front"][1]}
