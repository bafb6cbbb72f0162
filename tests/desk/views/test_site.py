import pytest

from edge_iris.site.doors.pairing import pair
from edge_iris.site.gallery.eyes import store_eye
from edge_iris.site.people import editing
from edge_iris.site.site import Site
from edge_iris.vision import pipeline_version
from tests.site.samples import PASSPHRASE, enrol, rules_at


@pytest.mark.parametrize(
    "url", ["/", "/enrol", "/people", "/groups", "/roster", "/doors", "/log", "/site"]
)
def test_an_empty_site_has_every_screen(clerk, url):
    clerk.open(url)
    assert clerk.html.count('aria-current="page"') == 1


@pytest.mark.parametrize(
    "url", ["/people/7", f"/people/{10**30}", f"/images/{10**30}", "/doors/x", "/enrol/x/0/0"]
)
def test_what_is_not_there_is_said_without_a_command(clerk, url):
    response = clerk.client.get(url)
    assert response.status_code == 404
    assert "edge-iris " not in response.text


def test_a_restored_site_exports_nothing_until_its_list_is_confirmed(clerk, site, tmp_path):
    enrol(site, ada=1, bo=2)
    pair(site, "front", everyone=True)
    clerk.send("/site/backup")
    backup = [("site.backup", clerk.saved())]
    editing.revoke(site, "bo")

    form = {"passphrase": PASSPHRASE, "folder": str(site.path)}
    assert "new folder" in clerk.refused("/site/restore", backup, **form)
    clerk.send("/site/restore", backup, **form | {"folder": "again"})
    assert "Nothing was exported" in clerk.send("/doors/front/export")
    stale = clerk.value("token")
    clerk.send("/people/2/revoke")
    assert "just changed" in clerk.refused("/site/confirm", token=stale)
    clerk.send("/site/confirm", token=clerk.value("token"))
    assert "holds 1 person" in clerk.send("/doors/front/export")
    with Site.open(tmp_path / "again", PASSPHRASE) as restored:
        assert list(rules_at(restored, "front")) == ["ada"]


def test_a_backup_by_path_replaces_no_file(clerk, site, tmp_path):
    assert "already exists" in clerk.refused("/site/backup", file=str(site.database.path))
    assert "no folder at" in clerk.refused("/site/backup", file=str(tmp_path / "no" / "where"))
    clerk.send("/site/backup", file=f'"{tmp_path}"')
    [path] = tmp_path.glob("*.backup")
    page = clerk.send("/site/restore", file=str(path), passphrase=PASSPHRASE, folder="again")
    assert "is restored" in page


def test_a_change_of_passphrase(clerk, site):
    assert "Wrong" in clerk.refused(
        "/site/passphrase", old="guess", new="a new passphrase", again="a new passphrase"
    )
    clerk.open("/site/history")
    page = clerk.send(
        "/site/passphrase", old=PASSPHRASE, new="a new passphrase", again="a new passphrase"
    )
    assert "Changed the passphrase" in page
    Site.open(site.path, "a new passphrase").close()


def test_nobody_is_told_to_enrol_again_before_this_version_has_tried_their_eye(
    clerk, site, monkeypatch
):
    enrol(site, ada=1)
    store_eye(site, "ada", "left", b"", replaces=site.person("ada").eyes[0], problem="blurred")
    clerk.open("/")
    assert "Enrol new images" in clerk.html
    monkeypatch.setattr(pipeline_version, "PIPELINE_VERSION", pipeline_version.PIPELINE_VERSION + 1)
    clerk.open("/")
    assert "tries them again" in clerk.html
    assert "Enrol new images" not in clerk.html
