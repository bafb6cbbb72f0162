import pytest

from edge_iris.site.access.groups import set_groups
from edge_iris.site.people import editing
from edge_iris.site.people.search import resembling, search_people
from edge_iris.site.records import PersonStatus


def found(site, *text, **filters):
    return [person.name for person in search_people(site, *text, **filters)]


def test_search_ignores_case_accents_and_word_order(site):
    for name in ("Zoë Adams", "José García", "李明", "adam", "Alice"):
        editing.add_person(site, name)
    set_groups(site, "李明", ["Cleaners"])
    editing.revoke(site, "adam")
    assert found(site) == ["adam", "Alice", "José García", "Zoë Adams", "李明"]
    assert found(site, "GARCIA jose") == ["José García"]
    assert found(site, "李") == found(site, "clean") == found(site, group="cleaners") == ["李明"]
    assert found(site, "adam", status=PersonStatus.ACTIVE) == ["Zoë Adams"]
    assert found(site, "%") == []


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Søren Łukasz", "soren lukasz"),
        ("Isik Dordevic", "Iş\u0131k Đorđević"),
        ("Pat O\u2019Brien", "pat o'brien"),
        ("Pat O'Brien", "O\u2019Brien, Pat"),
        ("Jean-Luc Weiß", "Weiss,Jean Luc"),
        ("Ελένη", "ΕΛΕΝΗ"),
    ],
)
def test_a_name_is_found_and_resembled_as_others_spell_it(site, stored, typed):
    editing.add_person(site, "Someone Else")
    person = editing.add_person(site, stored)
    assert search_people(site, typed) == resembling(site, typed) == [person]
    renamed = editing.rename(site, person.id, "Married Name")
    assert search_people(site, typed) == resembling(site, typed) == [renamed]


def test_an_exact_match_comes_first(site):
    for name, number in (("Ann Leeson", "170"), ("Lee Ann", "17"), ("Lée Ann", None)):
        editing.add_person(site, name, number)
    assert found(site, "lée ann") == ["Lée Ann", "Lee Ann", "Ann Leeson"]
    assert found(site, "17") == ["Lee Ann", "Ann Leeson"]
