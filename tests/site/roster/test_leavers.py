"""A leaver's row takes their access away, or the import fails and names them."""

from datetime import UTC, date, datetime

import pytest

from edge_iris.site.doors.pairing import pair
from edge_iris.site.link.health import concerns
from edge_iris.site.people import editing
from edge_iris.site.people.left_in import dismiss_left_in, leavers_left_in
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.roster.unmatched import remembering_leavers
from tests.site.roster.importing import take
from tests.site.samples import enrol, rules_at

LATER = datetime(2061, 3, 26, 12, tzinfo=UTC).timestamp()
ANN, BO = "Katherine Lee", "Bo Ek"


@pytest.fixture(autouse=True)
def staff(site):
    pair(site, "front", everyone=True, time_zone="UTC")
    enrol(site, **{ANN: 1, BO: 2})
    editing.set_staff_number(site, ANN, "417")
    editing.set_staff_number(site, BO, "418")


def admitted(site):
    return [name for name, rules in rules_at(site, "front").items() if not rules.denial(LATER)]


def left_in(site):
    return [site.person(each.person).name for each in leavers_left_in(site)]


def fails(site, text, **answers):
    with pytest.raises(RosterError) as refused, remembering_leavers(site):
        take(site, text, **answers)
    return str(refused.value)


@pytest.mark.parametrize(
    "text",
    [
        f'Name,Staff number,Status\n{ANN},="00417",Terminated',
        f'Name,Staff number,Status\n{ANN},"=""00417""",Terminated',
        f"Name,Staff number,Status\n{ANN},E00417,Terminated",
        f"Name,Staff number,Status\n{ANN},'00417,Terminated",
        f"Name,Active\n{ANN},FALSE\n{BO},TRUE",
        f"Name,Is active?\n{ANN},0\n{BO},1",
        f"Name,Account disabled\n{ANN},yes\n{BO},no",
        f"Name,Terminated\n{ANN},Y\n{BO},",
        f"Name,Terminated\n{ANN},2020-01-31\n{BO},",
        f"Name,Status,Active\n{ANN},Active,No",
        f"Department,Name,Status\nIT,{BO},Active\nConfidential Records,{ANN},Terminated",
        f"Department,Name,Leaving date\nIT,{BO},\nCopyright Office,{ANN},2020-01-31",
        "Staff number,Status\n417,Terminated\n418,Active\n419,Active\nPage 1 of 1",
    ],
)
def test_a_leaver_is_kept_out_and_nobody_is_added(site, text):
    take(site, text)
    assert admitted(site) == [BO]
    assert [(p.name, p.staff_number) for p in site.people()] == [(ANN, "417"), (BO, "418")]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"Name,Status\n{name},Terminated"
            for name in ("Catherine Lee", "Katherine Le", "Lee K.", "Kath Lee", "Katherine M. Lee")
        ),
        *(f"Name,Status\n{name},Left" for name in ("KatherineLee", "Kathy Lee", "Kate Lee")),
        *(f"Name,{head}\n{ANN},2020-01-31" for head in ("contract_end_dt", "JobEnd", "Term Dt")),
        *(f"Name,{head}\n{ANN},FALSE" for head in ("Current employee", "Aktiv", "is_current")),
        f"Name,HR Status\n{ANN},Withdrawn",
        "Name,End date\nKathrine Lee,2020-01-31",
        f"Name,Staff number,Status\n{ANN},471,Terminated",
        "Name,Staff number,Status\nKate Berg,E00417,Terminated",
        "Staff number,Status\nE00417,Terminated",
        f"Name,Status\n{ANN},Gone",
        f"Name,Beschäftigung\n{ANN},Terminated",
        f"Name,Offboarding date\n{ANN},2020-01-31",
        f"Name,Badge active\n{ANN},false",
        f"Name,Status,Doors\n{BO},Active,no such door\n{ANN},Terminated,",
        "Name,Status,Consent\n" + "".join(f"P{n},,soon\n" for n in range(30)) + f"{ANN},Left,",
        f"Name,Leaving date\n{ANN},03/04/2020",
    ],
)
def test_a_failed_import_names_the_leaver_until_they_are_out(site, other_program, text):
    assert fails(site, text).endswith(f"keep their access: {ANN}.")
    assert len(site.people()) == 2
    take(site, f"Name\n{BO}")
    assert left_in(other_program) == [ANN]
    editing.revoke(site, ANN)
    assert left_in(site) == []


def test_a_leaver_who_is_enrolled_under_a_pet_name_is_named(site):
    editing.add_person(site, "Jenny Ash")
    assert fails(site, "Name,Status\nJennifer Ash,Left").endswith("access: Jenny Ash.")


def test_a_row_with_one_persons_name_and_anothers_number_names_both(site):
    assert fails(site, f"Name,Staff number,Status\n{ANN},418,Left").endswith(f": {BO}, {ANN}.")


def test_those_who_have_left_are_named_before_those_who_will(site):
    text = f"Name,Status,Leaving date\n{ANN},,2060-01-31\n{BO},Gone,"
    assert fails(site, text).endswith(f": {BO}, {ANN}.")


def test_a_leaver_who_resembles_nobody_does_not_stop_the_import(site):
    take(site, f"Name,Status\nZed Quill,Terminated\nKatherine Moss,Left\n{BO},Terminated")
    assert admitted(site) == [ANN]


def test_a_similar_name_is_someone_else_if_both_have_a_row_or_a_number(site):
    take(site, f"Name,Status\nCatherine Lee,Terminated\n{ANN},Active")
    take(site, "Name,Staff number,Status\nKatherine Lea,900,Terminated")
    assert admitted(site) == [ANN, BO]


def test_a_false_alarm_ends_with_a_row_for_that_person_or_when_it_is_dismissed(site):
    fails(site, "Name,Status\nCatherine Lee,Left\nBo Eck,Left")
    take(site, f"Name,Status\n{ANN},Active")
    assert left_in(site) == [BO]
    assert dismiss_left_in(site) == 1
    assert left_in(site) == []


def test_the_warning_does_not_come_back_with_the_person(site):
    fails(site, f"Name,Status\n{ANN},Gone")
    editing.suspend(site, ANN)
    editing.resume(site, ANN)
    assert left_in(site) == []


def test_a_file_that_says_nothing_of_leaving_does_not_end_the_warning(site):
    fails(site, f"Name,Status,Doors\n{ANN},Terminated,no such door")
    take(site, f"Name,Groups\n{ANN},Staff")
    take(site, export_roster(site))
    assert left_in(site) == [ANN]


def test_ignoring_the_column_that_was_asked_about_ends_the_warning(site):
    text = f"Name,Parking active\n{ANN},no"
    fails(site, text)
    [note] = take(site, text, columns=("Parking active=ignore",)).notes[1:]
    assert note == f"A failed import named these as leavers, but this file does not: {ANN}."
    assert left_in(site) == []


def test_each_failed_import_that_leaves_someone_new_in_is_a_concern(site, monkeypatch):
    for now, rows in ((1e9, [ANN]), (1.1e9, [ANN]), (1.2e9, [ANN, BO])):
        monkeypatch.setattr("time.time", lambda now=now: now)
        fails(site, "Name,Status\n" + "".join(f"{name},Gone\n" for name in rows))
    first, second = (each for each in concerns(site) if each.kind == "leavers left in")
    assert (first.since, ANN in first.text, BO in first.text) == (1e9, True, False)
    assert (second.since, ANN in second.text, BO in second.text) == (1.2e9, False, True)
    assert first.key != second.key
    assert ANN not in first.detail  # An alert's title shows this to every service.
    assert dismiss_left_in(site, up_to=1e9) == 1
    assert left_in(site) == [BO]


@pytest.mark.parametrize("leaving", ["Status\n{},Terminated", "Leaving date\n{},2020-01-31"])
def test_a_misspelling_that_an_earlier_import_added_does_not_shield_the_leaver(site, leaving):
    take(site, "Name,Status\nCatherine Lee,Active")
    text = "Name," + leaving.format("Catherine Lee")
    assert fails(site, text).endswith(f"keep their access: Catherine Lee, {ANN}.")
    take(site, f"{text}\n{ANN},")
    take(site, text)  # Once the two are told apart, the same row stops no later import.
    assert (admitted(site), left_in(site)) == ([ANN, BO], [])


def test_an_end_that_the_site_has_already_names_nobody(site):
    take(site, f"Name,Until\n{ANN},2031-01-31")
    assert "keep their" not in fails(site, f"Name,Until\n{ANN},2031-01-31\nCy,,stray")


@pytest.mark.parametrize("heading", ["Leaving date", "End date"])
@pytest.mark.parametrize(
    "day", ["1900-01-01", "1/0/1900", "01/01/1970", "1969-12-31", "1899-12-30", "31.12.9999", ""]
)
def test_an_empty_or_placeholder_date_neither_ends_nor_extends_anything(site, heading, day):
    take(site, f"Name,Leaving date\n{BO},2031-01-31")
    take(site, f"Name,{heading}\n{ANN},{day}\n{BO},{day}")
    assert admitted(site) == [ANN]


def test_an_empty_until_lifts_an_end_only_before_it_has_come(site):
    take(site, f"Name,Until\n{ANN},2060-01-31\n{BO},2020-01-31")
    [note] = take(site, f"Name,Until\n{ANN},\n{BO},").notes
    assert note.startswith(f"{BO}'s access has ended")
    assert admitted(site) == [ANN]
    assert site.person(BO).last_day == date(2020, 1, 31)


def test_a_complete_roster_suspends_the_missing_who_have_a_staff_number(site):
    enrol(site, Guest=3)
    take(site, f"Staff number,Name\n417,{ANN}")
    assert admitted(site) == [ANN, BO, "Guest"]
    done = take(site, "Staff number\n417", complete=True)
    assert [change.name for change in done.changes] == [BO]
    assert (admitted(site), site.person(BO).status) == ([ANN, "Guest"], "suspended")


def test_a_complete_roster_that_is_cut_short_is_refused_unless_that_is_confirmed(site):
    rows = ["Staff number,Name", f"417,{ANN}", f"418,{BO}", *(f"{n},P {n}" for n in range(1, 49))]
    take(site, "\n".join(rows))
    assert "lacks 6 of the 50 people" in fails(site, "\n".join(rows[:-6]), complete=True)
    fails(site, "\n".join(rows[:-7]), complete=True, suspend_up_to=6)
    assert take(site, "\n".join(rows[:-6]), complete=True, suspend_up_to=6).changed == 6
    assert take(site, "\n".join(rows[:-10]), complete=True).changed == 4


def test_a_complete_roster_needs_staff_numbers(site):
    assert "Staff number" in fails(site, f"Name\n{ANN}", complete=True)


@pytest.mark.parametrize(
    ("row", "suspend_up_to"),
    [
        (f"417,{ANN},no such door,", None),
        (f"E00417,{ANN},,not a date", None),
        ("417,Someone Else,,", None),
        (f"417,{ANN},,", 0),
    ],
)
def test_a_complete_roster_that_fails_names_the_missing(site, row, suspend_up_to):
    header = "Staff number,Name,Doors,Consent"
    fails(site, f"{header}\n{row}", complete=True, suspend_up_to=suspend_up_to)
    assert left_in(site) == [BO]
    take(site, "Staff number\n417\n418", complete=True)
    assert left_in(site) == []
