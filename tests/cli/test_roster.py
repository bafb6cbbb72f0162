import sys
from datetime import date
from functools import partial
from pathlib import Path

import pytest

from edge_iris.site.site import Site
from tests.cli.commands import run_command
from tests.site.samples import CHEAP_KDF, PASSPHRASE


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    Path("staff.csv").write_text("Name,Until\n[red]Zoë,03/04/2031\n", encoding="utf-8")
    with Site.create(Path("site"), PASSPHRASE, kdf_cost=CHEAP_KDF) as site:
        yield site


@pytest.fixture
def run(site, capsys):
    return partial(run_command, capsys=capsys)


def test_without_a_terminal_nothing_is_guessed_or_assumed(run, site):
    ran = run("roster import site staff.csv --yes", fails=True)
    assert "--dates day-first  (3 Apr 2031)" in ran.err
    ran = run("roster import site staff.csv --dates day-first", fails=True)
    assert "Add [red]Zoë\n  Valid: until 2031-04-03\n1 to add" in ran.out
    assert "--yes" in ran.err
    [change] = run("roster import site staff.csv --dates day-first --preview --json").json
    assert (change["name"], change["new"]) == ("[red]Zoë", True)
    assert site.people() == []


def test_on_a_terminal_it_asks(run, site, monkeypatch):
    answers = iter(["2", "y"])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    run("roster import site staff.csv")
    assert site.person("[red]Zoë").last_day == date(2031, 3, 4)


def test_an_export_imports_without_changes(run):
    run("roster import site staff.csv --dates month-first --yes")
    assert "Wrote 1 person" in run("roster export site --out all.csv").out
    assert "0 to add, 0 to change, 1 unchanged" in run("roster import site all.csv").out
    assert "left alone" in run("roster export site --out site/site.db", fails=True).err


def test_the_desk_refuses_a_folder_that_holds_something_else(run):
    assert "already holds files" in run("desk .", fails=True).err
