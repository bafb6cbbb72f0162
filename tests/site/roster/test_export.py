import csv
import io
from datetime import date

import pytest
from msgspec.structs import replace

from edge_iris.protocol.rules import Schedule, WeeklySpan
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from edge_iris.site.roster.export import export_roster
from edge_iris.site.site import Site
from tests.site.roster.importing import take
from tests.site.samples import CHEAP_KDF, PASSPHRASE

FORMULAS = ["=1+1", "+SUM(A1)", "-2", "@cmd", "\uff1d1"]
NAMES = [*FORMULAS, "'=quoted", "'t Hart", 'Ng, "Ada"; Jr', "<b>Bo</b>", "محمد", "李娜", "Total"]


@pytest.fixture
def twin(site, tmp_path):
    """An empty site with the same doors."""
    with Site.create(tmp_path / "twin", PASSPHRASE, kdf_cost=CHEAP_KDF) as twin:
        for each in (site, twin):
            pair(each, "front", everyone=True)
            pair(each, "lab")
        yield twin


def records(site):
    return {person.name: replace(person, id=0) for person in site.people()}


def test_no_cell_runs_as_a_formula(site):
    for name in FORMULAS:
        groups.set_groups(site, editing.add_person(site, name).id, [name])
    rows = list(csv.DictReader(io.StringIO(export_roster(site).decode("utf-8-sig"))))
    assert {row["Name"] for row in rows} == {"'" + name for name in FORMULAS}
    assert {row["Groups"] for row in rows} == {"'" + name for name in FORMULAS}


def test_excel_is_told_that_it_is_utf8(site):
    assert export_roster(site).startswith(b'\xef\xbb\xbf"Name",')


@pytest.mark.parametrize("name", NAMES)
def test_any_name_survives_the_round_trip(site, twin, name):
    editing.add_person(site, name)
    take(twin, export_roster(site))
    assert [person.name for person in twin.people()] == [name]


def test_every_kind_of_rule_survives_the_round_trip(site, twin):
    night, summer = (WeeklySpan(4, 1320, 360),), (date(2031, 6, 1), date(2031, 9, 1))
    for name in "ABCDE":
        editing.add_person(site, name)
    own_rules.allow(site, "A", "lab", Schedule(hours=night))
    own_rules.set_validity(site, "A", *summer)
    own_rules.allow(site, "B", "lab", Schedule(*summer))
    own_rules.allow(site, "C", "lab", Schedule(hours=night))
    own_rules.allow(site, "C", "front")
    own_rules.disallow(site, "C", "lab")
    own_rules.disallow(site, "D", "front")
    groups.set_groups(site, "D", ["Staff", "Night shift"])
    editing.record_consent(site, "E", date(2020, 1, 2))
    editing.revoke(site, "E")

    exported = export_roster(site)
    assert take(site, exported).changes == []
    take(twin, exported)
    assert records(twin) == records(site)
