from datetime import date

import pytest

from edge_iris.bundle.rules import Schedule, WeeklySpan
from edge_iris.site import access, allowing, groups, people, privacy
from edge_iris.site.doors import pair
from edge_iris.site.groups import add_group
from edge_iris.site.history import history
from edge_iris.site.roster.changes import (
    Difference,
    StalePreviewError,
    import_roster,
    preview_roster,
)
from edge_iris.site.roster.questions import RosterError
from tests.site.roster.importing import roster, take

END = date(2031, 3, 25)
SATURDAY = (WeeklySpan(5, 540, 720),)


@pytest.fixture(autouse=True)
def doors(site):
    pair(site, "front")
    pair(site, "lab")
    groups.allow_group(site, add_group(site, "Staff").name, "front")


def rules(site, name):
    return {each.door: each.schedules for each in access.access_of(site, name)}


def test_a_preview_shows_the_changes_and_makes_none(site):
    take(site, "Name,Groups\nAda,Staff\nBo,\nCy,")
    before = site.people(), site.groups(), history(site)
    preview = preview_roster(site, roster("Name,Groups\nDi,Guests\nada,\nBo,"))
    assert (preview.added, preview.changed, preview.unchanged, preview.absent) == (1, 1, 1, 1)
    assert preview.changes[0].differences == [
        Difference("Groups", "Staff", ""),
        Difference('Door "front"', "at any time (Staff)", ""),
    ]
    assert preview.notes == ["New groups, with no doors yet: Guests."]
    assert (site.people(), site.groups(), history(site)) == before


def test_one_bad_row_stops_them_all(site, other_program):
    with pytest.raises(RosterError, match=r'Row 3: .* no door called "labb". Did you mean "lab"'):
        take(site, "Name,Doors,Groups\nAda,front,New\nBo,labb,")
    assert site.people() == other_program.people() == []
    assert [group.name for group in site.groups()] == ["Staff"]


def test_an_import_does_only_what_its_preview_showed(site, other_program):
    take(site, "Name\nAda")
    read = roster("Name,Doors\nAda,front\nBo,front")
    preview = preview_roster(site, read)
    allowing.allow(other_program, "Ada", "lab")
    with pytest.raises(StalePreviewError):
        import_roster(site, read, preview.token)
    assert list(rules(site, "Ada")) == ["lab"]
    assert site.find_person("Bo") is None


def test_the_dates_of_a_single_row_hold_at_every_door(site):
    take(site, "Name,Groups,Doors,Until,Hours\nAda,Staff,lab,2031-03-25,Sat 09:00-12:00")
    assert rules(site, "Ada") == {
        "front": (Schedule(last_day=END),),
        "lab": (Schedule(last_day=END, hours=SATURDAY),),
    }


def test_an_end_date_keeps_no_door_open_after_leaving_the_group(site):
    take(site, "Name,Groups,Until\nAda,Staff,2031-03-25")
    take(site, "Name,Groups,Until\nAda,,2031-03-25")
    assert rules(site, "Ada") == {}


def test_a_row_for_each_door_gives_each_its_own_dates(site):
    take(site, "Name,Doors,Until\nAda,front,\nAda,lab,2031-03-25")
    assert rules(site, "Ada") == {"front": (Schedule(),), "lab": (Schedule(last_day=END),)}


def test_what_the_file_has_no_column_for_stays(site):
    take(site, "Name,Groups,Doors,Until,Hours,Consent\nAda,Staff,lab,25/3/31,Sat 9-12,2020-01-02")
    before = site.person("Ada")
    assert take(site, "Name,Doors,Consent,Status\nAda,lab,,").changes == []
    assert site.person("Ada") == before


def test_a_dropped_rule_lets_no_wider_one_apply(site):
    take(site, "Name,Groups,Doors,Hours\nAda,Staff,front,Sat 09:00-12:00")
    [change] = preview_roster(site, roster("Name,Doors\nAda,")).changes
    assert change.differences == [
        Difference('Door "front"', "Sat 09:00-12:00 (own rule)", "Sat 09:00-12:00 (Staff)")
    ]


def test_a_roster_can_suspend_and_revoke(site):
    take(site, "Name\nAda\nBo")
    take(site, "Name,Status\nAda,Suspended\nBo,REVOKED")
    assert [person.status for person in site.people()] == ["suspended", "revoked"]


def test_an_old_roster_lets_nobody_back_in(site):
    old = "Name,Status,Consent\n" + "".join(f"{name},active,2020-01-02\n" for name in "ABCD")
    take(site, old)
    people.revoke(site, "A")
    people.suspend(site, "B")
    people.withdraw_consent(site, "C")
    privacy.erase(site, ["D"])
    before = site.people()
    notes = take(site, old).notes
    assert site.people() == before
    assert [" ".join(note.split()[:3]) for note in notes] == [
        "A stays revoked.",
        "B stays suspended.",
        "C has withdrawn",
        "C stays revoked.",
        "D was erased,",
    ]


@pytest.mark.parametrize("name", ["Zoe O'Brien", "O'Brien, Zoë", "Zoë OBrien", "Zoë Ng"])
def test_a_new_name_that_may_mean_someone_known_is_pointed_out(site, name):
    people.rename(site, people.add_person(site, "Zoë Ng").id, "Zoë O'Brien")
    [note] = preview_roster(site, roster(f'Name\n"{name}"\nAda')).notes
    assert note.startswith(f'"{name}" is added as a new person. If this is "Zoë O\'Brien"')
