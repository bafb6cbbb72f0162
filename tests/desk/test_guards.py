import pytest

from edge_iris.desk import guards
from tests.site.samples import enrol


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "localhost:81"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_origins_and_host_names_are_refused_even_when_unlocked(clerk, site, headers):
    assert clerk.client.get("/people", headers=headers).status_code == 403
    assert clerk.client.post("/people", data={"name": "Ada"}, headers=headers).status_code == 403
    assert site.people() == []


def test_its_own_page_is_served(clerk, site):
    headers = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert clerk.client.post("/people", data={"name": "Ada"}, headers=headers).status_code == 303
    assert site.person("Ada")


def test_nothing_may_be_cached_framed_or_fetched_from_elsewhere(clerk, site):
    enrol(site, ada=1)
    clerk.send("/people/1/export")
    download = clerk.html.split('" download')[0].rsplit('"', 1)[1]
    for url, status in [("/people/1", 200), ("/images/1", 200), (download, 200), ("/x", 404)]:
        response = clerk.client.get(url)
        assert (response.status_code, response.headers["Cache-Control"]) == (status, "no-store")
        assert response.content_security_policy.default_src == "'none'"
        assert response.content_security_policy.frame_ancestors == "'none'"


def test_an_upload_past_the_limit_is_refused_with_the_limit(clerk):
    assert "Up to 500 MB and 5,000 files" in clerk.open("/enrol")
    response = clerk.client.post(
        "/enrol",
        content_type="multipart/form-data; boundary=x",
        environ_overrides={"CONTENT_LENGTH": str(guards.MAX_REQUEST_BYTES + 1)},
    )
    assert response.status_code == 413
    assert "500 MB and 5,000 files" in response.text
