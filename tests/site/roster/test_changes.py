from datetime import date

import pytest

from edge_iris.protocol.rules import Schedule, WeeklySpan
from edge_iris.site.access import groups, own_rules
from edge_iris.site.access.groups import add_group
from edge_iris.site.access.rules import access_of
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history
from edge_iris.site.people import editing
from edge_iris.site.roster.changes import (
    Detail,
    StalePreviewError,
    import_roster,
    preview_roster,
)
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.upkeep import privacy
from tests.site.roster.importing import roster, take
from tests.site.samples import enrol, rules_at

END = date(2031, 3, 25)
SATURDAY = (WeeklySpan(5, 540, 720),)


@pytest.fixture(autouse=True)
def doors(site):
    pair(site, "front")
    pair(site, "lab")
    groups.allow_group(site, add_group(site, "Staff").name, "front")


def rules(site, name):
    return {each.door: each.schedules for each in access_of(site, name)}


def test_a_preview_shows_the_changes_and_makes_none(site):
    take(site, "Name,Groups\nAda,Staff\nBo,\nCy,")
    before = site.people(), site.groups(), history(site)
    preview = preview_roster(site, roster("Name,Groups\nDi,Guests\nada,\nBo,"))
    assert (preview.added, preview.changed, preview.unchanged, preview.absent) == (1, 1, 1, 1)
    assert preview.changes[0].differences == [
        Detail("Groups", "Staff", ""),
        Detail('Door "front"', "at any time (Staff)", ""),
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
    own_rules.allow(other_program, "Ada", "lab")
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
        Detail('Door "front"', "Sat 09:00-12:00 (own rule)", "Sat 09:00-12:00 (Staff)"),
        Detail(
            'Own rule for "front"', "", "only when their groups may pass, and only Sat 09:00-12:00"
        ),
    ]


def test_a_roster_can_suspend_and_revoke(site):
    take(site, "Name\nAda\nBo")
    take(site, "Name,Status\nAda,Suspended\nBo,REVOKED")
    assert [person.status for person in site.people()] == ["suspended", "revoked"]


def test_an_old_roster_lets_nobody_back_in(site):
    old = "Name,Status,Consent\n" + "".join(f"{name},active,2020-01-02\n" for name in "ABCD")
    take(site, old)
    editing.revoke(site, "A")
    editing.suspend(site, "B")
    editing.withdraw_consent(site, "C")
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


@pytest.mark.parametrize("name", ["Zoe O'Brien", "O'Brien, Zoë", "Zoë OBrien", "Ng, Zoë"])
def test_a_new_name_that_may_mean_someone_known_is_pointed_out(site, name):
    editing.rename(site, editing.add_person(site, "Zoë Ng").id, "Zoë O'Brien")
    [note] = preview_roster(site, roster(f'Name\n"{name}"\nAda')).notes
    assert note.startswith(f'"{name}" is added as a new person. If this is "Zoë O\'Brien"')


def test_gains_come_first(site):
    enrol(site, Ada=1, Bo=2)
    take(site, "Name,Doors\nAda,lab")
    preview = preview_roster(site, roster("Name,Doors\nAda,\nBo,lab"))
    assert [(change.name, change.gains) for change in preview.changes] == [
        ("Bo", True),
        ("Ada", False),
    ]
    assert (preview.gains, preview.losses) == (
        ['Bo gains "lab" at any time.'],
        ['Ada loses "lab" at any time.'],
    )


def test_a_change_that_other_dates_hide_still_has_its_detail(site):
    rows = "Name,Doors,Until\nAda,,2031-03-25\nAda,lab,{}"
    take(site, rows.format("2032-01-01"))
    [change] = take(site, rows.format("2033-01-01")).changes
    assert "2033-01-01" in change.differences[0].after


def test_none_under_doors_never_leaves_a_door_open(site):
    pair(site, "gate", everyone=True)
    enrol(site, Ada=1)
    with pytest.raises(RosterError, match='would pass "gate" through everyone'):
        take(site, "Name,Doors\nAda,none")
    take(site, "Name,Doors,Barred from\nAda,none,gate")
    assert rules_at(site, "gate") == {}


def test_none_is_a_group_only_where_the_site_has_one(site):
    take(site, "Name,Groups\nAda,None")
    assert site.person("Ada").groups == ()
    add_group(site, "None")
    take(site, "Name,Groups\nAda,None")
    assert site.person("Ada").groups == ("None",)


def test_a_list_of_doors_lifts_no_bar(site):
    enrol(site, Ada=1)
    own_rules.disallow(site, "Ada", "lab")
    [note] = take(site, "Name,Doors\nAda,lab").notes
    assert note.startswith('Ada stays barred from "lab"')
    assert rules_at(site, "lab") == {}


def test_a_termination_date_ends_access_and_never_extends_it(site):
    take(site, "Name,Termination date\nAda,2031-03-25")
    assert take(site, "Name,Termination date\nAda,").notes == []
    assert take(site, "Name,Termination date\nAda,2032-01-01").notes == [
        "Ada stays valid only until 2031-03-25. A leaving date never extends that."
    ]
    assert site.person("Ada").last_day == END


def test_a_time_of_day_is_kept(site):
    take(site, "Name,Doors,From,Until\nAda,lab,2031-03-25 00:00,25 Mar 2031 3:30 PM")
    assert rules(site, "Ada") == {"lab": (Schedule(END, END, end_minute=15 * 60 + 30),)}


def test_hours_need_a_door(site):
    with pytest.raises(RosterError, match="Row 2: Weekly hours belong to a door"):
        take(site, "Name,Hours\nAda,Mon 08:00-09:00")


@pytest.mark.parametrize("rest", ["Status\n{},Terminated", "Termination date\n{},2020-01-31"])
def test_a_row_that_would_keep_out_a_stranger_in_place_of_its_person_says_so(site, rest):
    take(site, "Name\nAnn Lee")
    with pytest.raises(RosterError, match='would not keep "Ann Lee" out'):
        take(site, "Name," + rest.format('"Lee, Ann"'))
    [note] = take(site, "Name," + rest.format("Cy Moss")).notes
    assert note.endswith("another spelling: Cy Moss.")


def test_a_gain_comes_first_even_for_someone_who_has_no_eye_yet(site):
    take(site, "Name,Groups\nAda,Staff\nBo,")
    changes = preview_roster(site, roster("Name,Groups\nAda,\nBo,Staff")).changes
    assert [(change.name, change.gains) for change in changes] == [("Bo", True), ("Ada", False)]
