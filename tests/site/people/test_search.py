import pytest

from edge_iris.protocol.card_number import Card
from edge_iris.site.access.groups import set_groups
from edge_iris.site.doors.card_numbers import set_card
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


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("伟 李", "李伟"),
        ("李 伟", "李伟"),
        ("李伟", "李 伟"),
        ("민준 김", "김민준"),
        ("김 민준", "김민준"),
        ("太郎\u3000山田", "山田太郎"),
        ("Anna MÜLLER", "mueller"),
        ("Anna Müller", "muller"),
        ("Anna Mueller", "Mu\u0308ller"),
        ("Søren Kierkegård", "soeren kierkegaard"),
    ],
)
def test_a_name_is_found_as_its_owner_writes_it(site, stored, typed):
    for other in "伟 王", "민준 박", "Anna Miller":
        editing.add_person(site, other)
    person = editing.add_person(site, stored)
    assert search_people(site, typed) == [person]


def test_a_whole_card_number_finds_its_holder(site):
    for name, card in ("Ann", Card(12, 3456)), ("Bo", Card(13, 3456)), ("Cy", Card(12, 345)):
        set_card(site, editing.add_person(site, name).id, card)
    assert found(site, "12:3456") == found(site, " 012-03456") == ["Ann"]
    assert found(site, "03456") == ["Ann", "Bo"]
    assert found(site, "12") == found(site, "9" * 5000) == []


def test_an_exact_match_comes_first(site):
    for name, number in (("Ann Leeson", "170"), ("Lee Ann", "17"), ("Lée Ann", None)):
        editing.add_person(site, name, number)
    assert found(site, "lée ann") == ["Lée Ann", "Lee Ann", "Ann Leeson"]
    assert found(site, "17") == ["Lee Ann", "Ann Leeson"]
