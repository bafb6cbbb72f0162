"""Wrote the folder `rules`: a site after 2,500 random commands, and who passed where and when.

It runs only with release 0.2.0 of Edge Iris, commit a149328: write_rules.py FOLDER SEED
"""

import json
import random
import sys
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from edge_iris.bundle.rules import Rules

from edge_iris.errors import EdgeIrisError
from edge_iris.site import access, allowing, amending, closures, doors, groups, people
from edge_iris.site.site import Site

FOLDER, chance = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
NAMES, DOORS, GROUPS = [f"p{n}" for n in range(60)], ["a", "b", "c", "d"], ["w", "x", "y", "z"]
FIRST = [None, None, None, "none", "2091-06-03", "2091-06-05 10:00", "2091-06-08"]
LAST = [None, "none", "2091-06-09", "2091-06-11 15:00", "2091-06-13", "2091-06-16"]
HOURS = [None] * 5 + ["always", "Mon-Fri 08:00-18:00", "22:00-06:00", "Sat-Mon"]
START = datetime(2091, 6, 1, tzinfo=UTC)
MOMENTS = [(START + timedelta(hours=7 * n)).timestamp() for n in range(64)]


def limits():
    return amending.Amendment(*map(chance.choice, (FIRST, LAST, HOURS)), chance.random() < 0.1)


def one_command(site):
    name, door, group = map(chance.choice, (NAMES, DOORS, GROUPS))
    commands = {
        lambda: amending.amend_rule(site, name, door, limits()): 30,
        lambda: amending.amend_validity(site, name, limits()): 3,
        lambda: allowing.disallow(site, name, door): 4,
        lambda: allowing.clear_rule(site, name, door): 20,
        lambda: allowing.lift_limits(site, name, door): 15,
        lambda: groups.join_group(site, name, group): 10,
        lambda: groups.leave_group(site, name, group): 12,
        lambda: amending.amend_group_rule(site, group, door, limits()): 1,
        lambda: groups.disallow_group(site, group, door): 0.5,
        lambda: doors.set_door(site, door, everyone=chance.random() < 0.7): 0.5,
    }
    with suppress(EdgeIrisError), site.transaction():
        chance.choices(list(commands), list(commands.values()))[0]()


with Site.create(FOLDER / "site", "correct horse battery staple", kdf_cost=4) as site:
    with site.transaction():
        for name in NAMES:
            people.add_person(site, name)
        for door in DOORS:
            doors.pair(site, door, time_zone="UTC")
        for group in GROUPS:
            groups.add_group(site, group)
        closures.add_holidays(site, date(2091, 6, 7))
        for _ in range(2500):
            one_command(site)
        site.database.run("DELETE FROM history")  # It would be most of the file.
    passes = {}
    for name in NAMES:
        for way in access.access_of(site, name):
            rules = Rules("UTC", way.schedules)
            denials = [rules.denial(t, site.settings.holidays) for t in (*MOMENTS, None)]
            passes[f"{name} {way.door}"] = "".join("0" if denial else "1" for denial in denials)
    kinds = "doors", "barred", "lapsed", "limits", "extensions"
    print({kind: sum(len(getattr(p, kind)) for p in site.people()) for kind in kinds})
(FOLDER / "record.json").write_text(json.dumps({"moments": MOMENTS, "passes": passes}) + "\n")
