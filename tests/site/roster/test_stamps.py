"""An export that comes back after the site has moved on. The door's bundle is the judge."""

import csv
import io
from datetime import UTC, date, datetime

import pytest

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import RosterError
from tests.site.roster.importing import take
from tests.site.samples import enrol, rules_at

END = date(2061, 3, 25)
LATER = datetime(2061, 3, 26, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def exported(site):
    pair(site, "front", everyone=True, time_zone="UTC")
    pair(site, "lab", time_zone="UTC")
    enrol(site, Ada=1)
    own_rules.allow(site, "Ada", "lab", Schedule(date(2020, 1, 13)))
    return export_roster(site)


def edited(exported, change):
    rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=";")
    writer.writeheader()
    writer.writerows(change(rows))
    return text.getvalue()


def with_cells(exported, cells):
    return edited(exported, lambda rows: [rows[0] | cells, *rows[1:]])


def admitted(site, door):
    return [name for name, rules in rules_at(site, door).items() if not rules.denial(LATER)]


@pytest.mark.parametrize(
    "since",
    [
        lambda site: own_rules.disallow(site, "Ada", "front"),
        lambda site: own_rules.disallow(site, "Ada", "lab"),
        lambda site: own_rules.set_validity(site, "Ada", None, END),
        lambda site: editing.rename(site, "Ada", "Bea"),
        lambda site: groups.set_groups(site, "Ada", ["Staff"]),
        lambda site: editing.set_staff_number(site, "Ada", "7"),
    ],
)
def test_an_unedited_row_changes_nothing_however_it_was_saved(site, exported, since):
    since(site)
    before = site.people()
    resaved = edited(exported, list).replace("2020-01-13", "13/01/2020")
    assert take(site, exported).changes == take(site, resaved).changes == []
    assert site.people() == before


def test_an_edited_cell_counts_and_its_neighbours_do_not(site, exported):
    own_rules.disallow(site, "Ada", "front")
    for _ in range(2):
        [note, *_] = take(site, with_cells(exported, {"Groups": "Staff"})).notes
        assert note.startswith("Ada has been changed since the export")
        assert site.person("Ada").groups == ("Staff",)
        assert (admitted(site, "front"), admitted(site, "lab")) == ([], ["Ada"])


def test_a_cell_that_changed_on_both_sides_is_refused(site, exported):
    own_rules.set_validity(site, "Ada", None, END)
    with pytest.raises(RosterError, match="both this row and the site have changed Ada's end"):
        take(site, with_cells(exported, {"Until": "2062-01-01"}))
    assert admitted(site, "front") == []


def test_a_revocation_reaches_someone_who_was_renamed_and_suspended(site, exported):
    editing.suspend(site, editing.rename(site, "Ada", "Bea").id)
    take(site, with_cells(exported, {"Status": "revoked"}))
    assert [(person.name, person.status) for person in site.people()] == [("Bea", "revoked")]


def test_a_row_copied_for_someone_else_is_someone_else(site, exported):
    take(site, edited(exported, lambda rows: [*rows, rows[0] | {"Name": "Bo", "Groups": "Lab"}]))
    assert [(p.name, p.groups) for p in site.people()] == [("Ada", ()), ("Bo", ("Lab",))]


def test_a_bar_is_lifted_by_emptying_its_cell(site, exported):
    own_rules.disallow(site, "Ada", "front")
    done = take(site, with_cells(export_roster(site), {"Barred from": ""}))
    assert done.gains == ['Ada gains "front" at any time.']
    assert admitted(site, "front") == ["Ada"]


@pytest.mark.parametrize("as_released", [False, True])
@pytest.mark.parametrize("kept", [[0], [1], [2], [1, 2], [0, 2]])
def test_an_export_cut_down_to_some_rows_lifts_nothing(site, exported, kept, as_released):
    pair(site, "gate", time_zone="UTC")
    own_rules.allow(site, "Ada", "gate", Schedule(date(2021, 1, 13)))
    own_rules.disallow(site, "Ada", "front")
    own_rules.set_validity(site, "Ada", None, END)
    groups.set_groups(site, "Ada", ["Staff"])
    before = site.person("Ada")
    text = edited(export_roster(site), lambda rows: [rows[n] for n in kept])
    done = take(site, text.replace("-door", "") if as_released else text)
    after = site.person("Ada")
    assert (done.gains, after.barred, after.dates) == ([], before.barred, before.dates)
    assert 0 in kept or after == before


def test_ignoring_hrs_hours_leaves_the_exports_hours_alone(site, exported):
    take(site, "Name,Hours\nAda,37.5", columns=("Hours=ignore",))
    take(site, with_cells(exported, {"Doors": "front", "Hours": "Mon 09:00-12:00"}))
    assert admitted(site, "front") == []  # LATER is a Saturday.


@pytest.mark.parametrize("renamed_rows", [1, 2])
def test_a_new_name_in_an_exported_row_renames_the_person(site, exported, renamed_rows):
    take(site, exported.replace(b'"Ada"', b'"Ada Berg"', renamed_rows))
    assert [person.name for person in site.people()] == ["Ada Berg"]
    assert admitted(site, "lab") == ["Ada Berg"]


def test_a_row_typed_over_with_a_quite_different_name_is_not_guessed_at(site, exported):
    with pytest.raises(RosterError, match='exported for "Ada", and now says "Bo"'):
        take(site, exported.replace(b'"Ada"', b'"Bo"'))
