import pytest

from edge_iris.site.people.editing import add_person


@pytest.mark.parametrize("path", ["/people", "/site/history"])
@pytest.mark.parametrize("page", [3, 10**30])
def test_a_page_past_the_end_shows_the_last(clerk, site, path, page):
    with site.transaction():
        for number in range(60):
            add_person(site, f"Person {number}")
    last = clerk.open(f"{path}?page=2")
    assert "page 2 of 2" in last
    assert clerk.open(f"{path}?page={page}") == last
