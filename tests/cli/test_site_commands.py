"""The administrator's commands, typed as docs/site.md gives them."""

import getpass
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest
import typer

from edge_iris.cli import access, doors, enrolling, people, privacy, site, stick
from edge_iris.protocol.bundle import open_bundle
from edge_iris.protocol.keys import read_door_key
from edge_iris.protocol.messages import Log, LogEntry, Receipt, SavedConfig
from edge_iris.site.access.schedules import describe
from edge_iris.site.gallery.eyes import store_eye
from edge_iris.site.site import Site
from edge_iris.site.store import vault
from edge_iris.vision.pipeline_version import PIPELINE_VERSION
from tests.cli.commands import run_command
from tests.site.samples import (
    CHEAP_KDF,
    PASSPHRASE,
    UNSEEN_SHOT,
    png,
    png_in_lens,
    shots,
    write_back,
)


def save(files):
    for name, data in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In a folder with the site `s`, where alice and bob are enrolled and `front` admits both."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(vault, "SCRYPT_COST", CHEAP_KDF)
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    run = partial(run_command, capsys=capsys)
    save(shots("alice/left", 1, [0]) + shots("bob/right", 2, [0]))
    assert "If it is lost" in run("init s").out
    run("enroll s eyes")
    run("pair s front --out front.key --everyone --time-zone Europe/Berlin")
    return run


def exported(run, folder="s", key="front.key"):
    run(f"export {folder} front --out front.bundle")
    return open_bundle(Path("front.bundle"), read_door_key(Path(key)), PIPELINE_VERSION)


def admits(run, **options):
    owners = exported(run, **options).owners
    return {p.name: " or ".join(map(describe, p.rules.schedules)) for p in owners}


def test_identify_gives_every_image_one_json_line(run):
    save([("a.png", png(1, UNSEEN_SHOT)), ("x.png", png(3)), ("bad.png", b"junk")])
    owner, stranger, broken, missing = run("identify s ./a.png x.png bad.png none.png --json").json
    assert (owner["image"], owner["person"], owner["rank"]) == ("./a.png", "alice", 1)
    assert owner["ms"] > 0
    assert (stranger["person"], stranger["reason"]) == (None, "not recognised")
    for line in (broken, missing):
        assert line.keys() == owner.keys()
        assert (line["person"], line["reason"][:10]) == (None, "unreadable")
    assert "a.png: alice" in run("identify s a.png").out


def test_revoke_names_the_doors_concerned_and_outlasts_enroll(run):
    run("pair s attic --out attic.key")
    run("export s front --out front.bundle")
    told = run("revoke s alice").out
    assert "need a new bundle: front." in told
    assert "attic" not in told
    assert "alice stays revoked" in run("enroll s eyes").err
    assert run("identify s eyes/alice/left/1-0.png --json").json[0]["person"] is None
    run("revoke s bob")
    assert admits(run) == {}
    run("reinstate s bob")
    assert list(admits(run)) == ["bob"]


def test_enroll_explains_refusals_and_fails_only_when_no_eye_is_enrolled(run):
    save([("eyes/alice/left/bad.png", b"junk"), ("junk/carol/left/bad.png", b"junk")])
    Path("empty").mkdir()
    assert "eyes/alice/left/bad.png: unreadable" in run("enroll s eyes").out
    verdicts = [line["verdict"] for line in run("enroll s eyes --json").json]
    assert verdicts == ["already enrolled", "refused", "already enrolled"]
    assert "refused or skipped" in run("enroll s junk", fails=True).err
    assert "PERSON/left" in run("enroll s empty", fails=True).err
    assert "no folder" in run("enroll s nowhere", fails=True).err


def test_visible_light_is_named_at_enrolment_and_at_export(run):
    save([("photo.png", png(3, colour=True))])
    for line in ("enroll s photo.png --person Carol --side LEFT", "export s front --out ."):
        assert re.search("visible-light.*front.*Carol", run(line).err)
    assert Path("front.bundle").is_file()


def test_the_wearer_of_a_patterned_lens_is_named_at_enrolment(run):
    save([("lens.png", png_in_lens(3)), ("bare.png", png(4))])
    assert "Carol seems to wear a patterned" in run("enroll s lens.png --person Carol").err
    assert "patterned" not in run("enroll s bare.png --person Dan").err


def test_pair_again_writes_the_same_key(run):
    run("pair s front --out again.key")
    assert Path("again.key").read_bytes() == Path("front.key").read_bytes()


def test_a_limit_that_is_not_repeated_stays(run):
    run("allow s alice front --hours 'Mon-Fri 8-18'")
    run("allow s alice front --until 2040-01-31")
    run("allow s alice front")
    assert admits(run)["alice"] == "Mon-Fri 08:00-18:00 until 2040-01-31"
    run("allow s alice front --until none")
    run("valid s alice --from 2030-01-01")
    assert admits(run)["alice"] == "Mon-Fri 08:00-18:00 from 2030-01-01"
    run("valid s alice --from none")
    run("allow s alice front --always")
    run("disallow s bob front")
    assert admits(run) == {"alice": "at any time"}
    run("clear-rule s bob front")
    assert "bob" in admits(run)


def test_lift_bar_brings_the_rule_back_and_clear_rule_does_not(run):
    run("door set s front --only-allowed")
    run("allow s bob front --until 2091-06-30")
    assert "edge-iris lift-bar s bob front" in run("disallow s bob front").out
    assert run("people s bob --json").json[0]["own_rules"] == {"front": "until 2091-06-30"}
    run("lift-bar s bob front")
    assert admits(run) == {"bob": "until 2091-06-30"}
    run("disallow s bob front")
    assert "lift-bar would have kept it" in run("clear-rule s bob front").out
    assert admits(run) == {}


def test_groups(run):
    run("door set s front --only-allowed")
    run("group add s Staff alice bob")
    run("group allow s staff front --hours Sat")
    run("group add s Nights alice")
    run("group allow s nights front --hours 22:00-06:00 --until 2040-01-01")
    assert "different times" in run("allow s alice front --hours Sun", fails=True).err
    run("group remove s nights")
    run("group leave s staff bob")
    assert admits(run) == {"alice": "Sat 00:00-24:00"}
    assert re.search(r"Staff +1 +front +Sat", run("group list s").out)
    run("group disallow s staff front")
    assert admits(run) == {}


def test_whom_a_door_admits_and_whose_dates_have_ended(run):
    run("add s Carol")
    run("valid s bob --until '2020-01-01 15:00'")
    assert [person["name"] for person in run("people s --door FRONT --json").json] == ["alice"]
    assert re.search(r"alice +active .* at any time", run("people s --door front").out)
    assert "no door called" in run("people s --door nowhere", fails=True).err
    assert re.search(r"bob +expired .*not recorded\n", run("people s").out)
    assert "Whose dates have ended: 1." in run("status s").out
    [bob] = run("people s --status expired --json").json
    assert (bob["status"], [door["door"] for door in bob["doors"]]) == ("active", ["front"])
    assert (bob["standing"], bob["open_doors"]) == ("expired", [])
    assert (bob["last_day"], bob["valid_until"]) == ("2020-01-01", "2020-01-01 15:00")


def test_looking_after_people(run):
    run("add s Carol")
    run("rename s bob Robert")
    run("suspend s Robert")
    run("consent s alice --on 2020-03-25")
    assert [p["name"] for p in run("people s --status suspended --json").json] == ["Robert"]
    assert re.search(r"alice +active +left 1 +2020-03-25 +front", run("people s ALI").out)
    run("resume s Robert")
    assert re.search(r"\n1 +left +1-0.png", run("show s alice").out)
    run("remove-image s 1")
    assert list(admits(run)) == ["Robert"]
    assert "current" in run("refresh s").out
    assert run("history s --person Robert --limit 1 --json").json[0]["change"] == "resumed"


def test_a_stick_confirms_the_door_and_brings_its_log_and_config(run):
    exported(run)
    run("revoke s bob")
    serial = exported(run).header.serial
    assert run("status s").out.startswith('"front" may still admit: bob (revoked).')
    assert run("doors s --json").json[0]["state"] == "exported, not confirmed"
    log = Log((LogEntry(1, 1_772_395_200.0, "unlocked", "alice"),))
    key = read_door_key(Path("front.key"))
    write_back(
        Path("usb"), key, receipt=Receipt(serial, 0.0), log=log, config=SavedConfig("pin = 17")
    )
    told = run("collect s usb").out
    assert "up to date" in told
    assert "may still admit" not in told
    shown = run("log s --person alice --door front --day 2026-03-01").out
    assert re.search("2026-03-01 21:00:00 +front +unlocked +alice", shown)
    run("door config s front --out door.toml")
    assert Path("door.toml").read_text() == "pin = 17"

    run("door replace-key s front --out new.key")
    assert "replaced key" in run("collect s usb", fails=True).err
    assert list(admits(run, key="new.key")) == ["alice"]
    run("door remove s front --yes")
    assert run("doors s --json").json == []
    assert len(run("log s --json").json) == 1


def test_from_withdrawn_consent_to_erasure(run):
    run("export-person s alice --out alice.zip")
    assert "person.json" in zipfile.ZipFile("alice.zip").namelist()
    run("consent s alice --withdraw")
    assert re.search("alice +consent withdrawn", run("retention s --days 90").out)
    assert "--yes" in run("erase s --due", fails=True).err
    run("erase s --due --yes")
    assert "erased person" in run("enroll s eyes").out
    assert list(admits(run)) == ["bob"]
    run("enroll s eyes --again")
    assert sorted(admits(run)) == ["alice", "bob"]


def test_backup_restore_and_a_new_passphrase(run, monkeypatch):
    run("backup s --out site.backup")
    run("restore site.backup new")
    assert "confirm" in run("export new front --out front.bundle", fails=True).err
    assert not Path("front.bundle").exists()
    assert re.search("bob +front", run("confirm new", fails=True).out)
    run("confirm new --yes")
    monkeypatch.setenv("EDGE_IRIS_NEW_PASSPHRASE", "short")
    assert "at least 12" in run("passphrase new", fails=True).err
    monkeypatch.setenv("EDGE_IRIS_NEW_PASSPHRASE", "long enough now")
    assert re.search("(?s)still trust the old key.*front.*new backup", run("passphrase new").out)
    assert "Wrong passphrase" in run("status new", fails=True).err
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", "long enough now")
    assert list(admits(run, folder="new")) == ["alice", "bob"]


def test_a_typed_passphrase_is_asked_for_twice(run, monkeypatch):
    monkeypatch.delenv("EDGE_IRIS_PASSPHRASE")
    assert "EDGE_IRIS_PASSPHRASE" in run("status s", fails=True).err
    typed = iter(["one", "onw", PASSPHRASE])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda prompt: next(typed))
    assert "differ" in run("init new", fails=True).err
    assert not Path("new").exists()
    assert "2 people" in run("status s").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("init s", "already exists"),
        ("status nowhere", "no site at nowhere"),
        ("revoke s alise", 'Did you mean "alice"'),
        ("allow s alice back", 'no door called "back"'),
        ("allow s alice front --until 03/04/2040", "day or month first"),
        ("pair s ../up --out up.key", "cannot name a door"),
        ("pair s back --out s/site.db", "left alone"),
        ("export s front --out front.key", "left alone"),
        ("export s front --out front.key/b", "front.key"),
        ("pair s back --out eyes", "is a folder"),
        ("pair s back --out missing/", "names a folder"),
        ("export-person s alice --out missing/", "names a folder"),
        ("export s --out usb", "--all"),
        ("export s --all --out front.key", "is a file"),
        ("log s --since 2031-02-02 --until 2031-02-01", "before it begins"),
        ("restore front.key new", "not an Edge Iris backup"),
        ("restore missing new", "missing"),
        ("collect s eyes", "No door has written"),
        ("erase s", "--due"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(run, line, cause):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    [message] = run(line, fails=True).err.splitlines()
    assert cause in message
    assert files() == before


def test_names_stay_text_on_the_terminal(run):
    name = "[red]x[/blue] :smile: $(id)"
    run(f"rename s alice '{name}'")
    shown = run(f"show s '{name}'").out
    assert shown.startswith(name)
    assert sys.platform == "win32" or f"--person '{name}'" in shown
    assert "\x1b" not in run("revoke s '\x1b[2J'", fails=True).err


def test_the_manual_names_every_site_command():
    manual = (Path(__file__).parents[2] / "docs" / "site.md").read_text(encoding="utf-8")
    names = []
    for module in (access, doors, enrolling, people, privacy, site, stick):
        for name, command in typer.main.get_command(module.app).commands.items():
            names += [f"{name} {sub}" for sub in getattr(command, "commands", ())] or [name]
    assert len(names) > 30
    assert [name for name in names if not re.search(f"(edge-iris |`){name}[ `]", manual)] == []


def test_help_loads_no_vision_library():
    code = (
        "import sys, edge_iris.cli.main; print({'cv2', 'onnxruntime', 'sklearn'} & {*sys.modules})"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == "set()"


def test_a_folder_that_is_missing_is_made_and_written_into(run):
    run("pair s back --out back.key")
    run("export s front --out one/stick/")
    run("export s --all --out every")
    run("backup s --out safe/")
    assert [path.name for path in Path("one/stick").iterdir()] == ["front.bundle"]
    assert sorted(path.name for path in Path("every").iterdir()) == ["back.bundle", "front.bundle"]
    assert [path.suffix for path in Path("safe").iterdir()] == [".backup"]


def test_clearing_a_consent_says_that_an_earlier_withdrawal_stands(run):
    for options in ("--withdraw", ""):
        run(f"consent s alice {options}")
    assert "withdrawal of" in run("consent s alice --on none").out


def test_an_empty_bundle_is_blamed_on_the_rules_only_if_someone_has_an_eye(run):
    run("init t")
    run("pair t side --out side.key --everyone")
    assert "no active person has a usable eye" in run("export t side --out side.bundle").err


def test_status_offers_refresh_for_an_eye_that_another_version_refused(run, monkeypatch):
    with Site.open(Path("s"), PASSPHRASE) as opened:
        [eye] = opened.person("alice").eyes
        store_eye(opened, "alice", "left", b"", replaces=eye, problem="no iris texture")
    assert "Enrol new ones" in run("status s").err
    monkeypatch.setattr("edge_iris.vision.pipeline_version.PIPELINE_VERSION", PIPELINE_VERSION + 1)
    advice = run("status s").err
    assert "edge-iris refresh" in advice
    assert "Enrol new ones" not in advice
    run("refresh s")
    assert "refused" not in run("status s").err
