import csv
import io
import time
from datetime import date, datetime

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.access import closures, groups, own_rules
from edge_iris.site.actor import acting_as
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import actors, history, latest_change, note_order, write_csv
from edge_iris.site.people import editing
from tests.cli.commands import run_command
from tests.site.samples import PASSPHRASE


def texts(site, **filters):
    found, total = history(site, **filters)
    assert total == len(found)
    return [change.text for change in found]


def test_a_line_names_the_operator_or_else_the_user_behind_sudo(site, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "kim")
    editing.add_person(site, "Ada")
    with acting_as("Rae"):
        editing.suspend(site, "Ada")
    editing.resume(site, "Ada")
    by = [str(change.by) for change in history(site, person="Ada")[0]]
    assert by == ["kim (passphrase)", "Rae", "kim (passphrase)"]
    assert texts(site, operator="rae") == ["suspended"]
    assert {"kim", "Rae"} <= set(actors(site))
    with pytest.raises(EdgeIrisError, match='Nobody called "Ray"'):
        history(site, operator="Ray")


def test_a_doors_history_leaves_out_other_doors_and_a_group_of_its_name(site):
    pair(site, "Lab")
    pair(site, "Lab 2")
    editing.add_person(site, "Ada")
    groups.set_groups(site, "Ada", ["Lab"])
    own_rules.allow(site, "Ada", "Lab")
    own_rules.allow(site, "Ada", "Lab 2")
    closures.set_lockdown(site, [], True)
    first_words = [text.split()[0] for text in texts(site, door="lab")]
    assert first_words == ["locked", "allowed", "paired"]
    with pytest.raises(EdgeIrisError, match="no door called"):
        history(site, door="Lob")


def test_days_are_included_whole(site, monkeypatch):
    for moment in ("01 23:59:59", "02 00:00:00", "03 23:59:59", "04 00:00:00"):
        monkeypatch.setattr(time, "time", datetime.fromisoformat(f"2001-03-{moment}").timestamp)
        site.note(moment)
    found = texts(site, since=date(2001, 3, 2), until=date(2001, 3, 3))
    assert found == ["03 23:59:59", "02 00:00:00"]
    assert len(texts(site, since=date.min, until=date.max)) == 5


def test_bundles_are_hidden_unless_asked_for_and_remote_unlocks_never(site, monkeypatch, capsys):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    pair(site, "front")
    before = latest_change(site)
    export_bundle(site, "front")
    note_order(site, 'Rae asked "front" to unlock')
    assert latest_change(site) == before
    for option, shown in (("", ["Rae", "paired"]), ("--bundles", ["Rae", "exported", "paired"])):
        lines = run_command(f"history {site.path} --door front --json {option}", capsys).json
        assert [line["change"].split()[0] for line in lines] == shown


def test_names_stay_text_in_a_spreadsheet(site):
    with acting_as("=Rae"):
        editing.add_person(site, "=1+1")
    write_csv(history(site, limit=1)[0], text := io.StringIO())
    (row,) = csv.DictReader(io.StringIO(text.getvalue()))
    assert (row["person"], row["operator"], row["change"]) == ("'=1+1", "'=Rae", "added")
