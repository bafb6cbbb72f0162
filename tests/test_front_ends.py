"""One day's work, done by commands on one site and at the desk on another."""

import re
import shutil
from pathlib import Path

from edge_iris.desk.app import create_app
from edge_iris.desk.session import Desk
from edge_iris.site.history import history
from edge_iris.site.site import Site
from edge_iris.site.store import vault
from tests.cli.commands import run_command
from tests.desk.clerk import Clerk
from tests.site.judge import admits
from tests.site.samples import CHEAP_KDF, PASSPHRASE, enrol, shots

DAYS = "Mon-Fri 08:00-18:00"
FRONT, STAFF = {"door": "front"}, {"group": "Staff"}
NO_EFFECT, NOTHING = "This has no effect on who may pass", "This had no effect: nothing changed"
CAT = shots("cat/left", 3, [0])

# Each step: the command, the desk's form and its fields, and what both must say.
STEPS = [
    (
        "pair s front --out f.key --everyone --time-zone Asia/Tokyo",
        ("/doors", {"name": "front", "admits": "everyone", "zone": "Asia/Tokyo"}),
        'ann, bob gain "front" at any time.',
    ),
    ("pair s front --out f.key", ("/doors", {"name": "front"}), NOTHING),
    ("enroll s eyes", ("/enrol", {"files": CAT}), 'cat gains "front" at any time.'),
    ("group add s Staff", ("/groups", {"name": "Staff"}), NO_EFFECT),
    ("group add s staff ann", ("/people/1/join", {"group": "staff"}), NO_EFFECT),
    (
        f"group allow s Staff front --hours '{DAYS}'",
        ("/group/allow", STAFF | FRONT | {"hours": DAYS}),
        'ann loses "front" Mon-Fri 00:00-08:00, 18:00-24:00; Sat-Sun 00:00-24:00.',
    ),
    (
        "allow s ann front --until '2091-06-05 15:00'",
        ("/people/1/allow", FRONT | {"hours": DAYS, "until": "2091-06-05", "until-time": "15:00"}),
        f'ann loses "front" {DAYS} from 2091-06-05 15:00.',
    ),
    (
        "holiday add s 2091-06-04",
        ("/closures/holidays", {"from": "2091-06-04"}),
        'ann loses "front" Mon 08:00-18:00 from 2091-06-04 until 2091-06-04.',
    ),
    ("disallow s bob front", ("/people/2/disallow", FRONT), 'bob loses "front" at any time.'),
    ("disallow s bob front", ("/people/2/disallow", FRONT), NOTHING),
    (
        "lift-bar s bob front",
        ("/people/2/clear", FRONT | {"what": "bar"}),
        'bob gains "front" at any time.',
    ),
    ("clear-rule s bob front", ("/people/2/clear", FRONT), NOTHING),
    (
        "waive-reflex s bob",
        ("/people/2/reflex", {}),
        'bob gains the waiver of the pupil\'s reflex at "front".',
    ),
    (
        "valid s bob --until 2091-06-04",
        ("/people/2/dates", {"until": "2091-06-04"}),
        'bob loses "front" from 2091-06-05.',
    ),
    ("rename s bob Robert", ("/people/2/name", {"name": "Robert"}), NO_EFFECT),
    ("staff-number s Robert 7", ("/people/2/staff-number", {"staff_number": "7"}), NO_EFFECT),
    ("add s Dan --staff-number 8", ("/people", {"name": "Dan", "staff_number": "8"}), NO_EFFECT),
    ("consent s ann", ("/people/1/consent", {"day": "today"}), NO_EFFECT),
    ("retention s --days 9", ("/site/retention", {"days": "9"}), NO_EFFECT),
    ("suspend s cat", ("/people/3/suspend", {}), 'cat loses "front" at any time.'),
    ("resume s cat", ("/people/3/resume", {}), 'cat gains "front" at any time.'),
    ("revoke s cat", ("/people/3/revoke", {}), 'cat loses "front" at any time.'),
    ("reinstate s cat", ("/people/3/reinstate", {}), 'cat gains "front" at any time.'),
    ("lockdown s", ("/closures/lockdown", {}), 'cat loses "front" at any time.'),
    ("lockdown s --off", ("/closures/lift", {}), 'cat gains "front" at any time.'),
    ("erase s cat --yes", ("/people/3/erase", {}), 'An erased person loses "front" at any time.'),
    ("door replace-key s front --out f.key", ("/doors/front/replace-key", {}), NO_EFFECT),
]
MOMENTS = "2091-06-04 12:00", "2091-06-05 14:59", "2091-06-05 15:00"


def contents(site):
    lines = [(change.person, change.text) for change in history(site)[0]]
    doors = [(door.name, door.everyone, door.time_zone, door.infrared) for door in site.doors()]
    return site.people(), site.groups(), doors, site.settings.retention_days, lines


def test_the_same_steps_make_the_same_site_and_say_the_same(site, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(vault, "SCRYPT_COST", CHEAP_KDF)
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    enrol(site, ann=1, bob=2)
    monkeypatch.chdir(shutil.copytree(site.path, tmp_path / "commands" / "s").parent)
    for name, data in CAT:
        Path(name).parent.mkdir(parents=True)
        Path(name).write_bytes(data)
    desk = Desk(site.path, 600)
    clerk = Clerk(create_app(desk))
    clerk.send("/unlock", passphrase=PASSPHRASE)

    for command, (form, fields), said in STEPS:
        assert said in run_command(command, capsys).out, command
        assert said in clerk.send(form, **fields), form
    desk.lock()

    with Site.open(Path("s").absolute(), PASSPHRASE) as by_commands:
        assert contents(by_commands) == contents(site)
        for each in (site, by_commands):
            assert admits(each, "ann", *MOMENTS) == [MOMENTS[1]]
            assert admits(each, "Robert", *MOMENTS) == [MOMENTS[0]]


def test_a_restore_says_whom_it_lets_back_in(site, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    monkeypatch.chdir(tmp_path)
    enrol(site, ann=1, bob=2)
    for command in ("pair site front --out k --everyone", "backup site --out b", "revoke site bob"):
        run_command(command, capsys)
    enrol(site, cat=3)
    assert 'ann, bob gain "front"' in run_command("restore b afresh", capsys).out

    desk = Desk(site.path, 600)
    clerk = Clerk(create_app(desk))
    clerk.send("/unlock", passphrase=PASSPHRASE)
    page = clerk.send("/site/restore", file="b", folder="beside", passphrase=PASSPHRASE)
    desk.lock()
    assert re.findall(r'\w+ \w+s "front"', page) == ['bob gains "front"', 'cat loses "front"']
