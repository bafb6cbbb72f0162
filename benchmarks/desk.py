"""Times the desk's pages and exports over HTTP, against 300 ms a page and 30 s an export.

    python -m benchmarks.desk [--people 1000 10000]

The site is that of site_scale.py, with 5 doors, 20 groups, own rules for a tenth of the people
and 10 log entries a person. Each page is timed warm, and cold: straight after another program
has changed the site, when the desk must check every record again. Times run from the request
to the last byte, and leave out the browser's drawing. Exits 1 if a target is missed.
"""

import argparse
import re
import statistics
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from benchmarks.site_scale import PASSPHRASE, SHOTS, fill
from edge_iris.desk.app import create_app
from edge_iris.desk.loopback import address, listen
from edge_iris.desk.server import server_for
from edge_iris.desk.session import Desk
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.protocol.rules import Schedule
from edge_iris.simulation.eyes import photograph
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.logs.intake import add_log
from edge_iris.site.people import editing
from edge_iris.site.roster.changes import preview_roster
from edge_iris.site.roster.entries import read_roster
from edge_iris.site.roster.questions import Answers
from edge_iris.site.site import Site
from edge_iris.site.upkeep import privacy
from edge_iris.vision.pipeline import read_eye

PAGE_TARGET, EXPORT_TARGET = 0.3, 30
REPEATS = 3
DOORS = ("front", "back", "lab", "store", "office")
PAGES = {
    "overview": "",
    "people, last page": "people?page=999",
    "search": "people?q=son+77",
    "people of a door": "people?door=front",
    "people, expired": "people?status=expired",
    "one person": "people/10",
    "why, for one person": "people/10?door=front",
    "admitted by a door now": "doors/front?at=now",
    "groups": "groups",
    "doors": "doors",
    "one door": "doors/front",
    "log": "log",
    "log of a person": "log?person=Person+77",
    "history": "site/history",
    "retention": "site/retention",
    "list after a restore": "site/confirm",
}
_RULE = {"group": "Group 1", "door": "lab"}
CHANGES = {  # A page, a form of it, and the form that undoes that.
    "suspend one person": ("people/10", ("people/10/suspend", {}), ("people/10/resume", {})),
    "a group's hours": (
        "group?name=Group+1",
        ("group/allow", _RULE | {"hours": "Sat"}),
        ("group/allow", _RULE | {"hours": "Mon-Fri 08:00-18:00"}),
    ),
    "lock every door down": ("closures", ("closures/lockdown", {}), ("closures/lift", {})),
}


def furnish(site):
    with site.transaction():
        for door in DOORS:
            pair(site, door)
        hours = Schedule(hours=parse_hours("Mon-Fri 08:00-18:00"))
        for number in range(20):
            group = groups.add_group(site, f"Group {number}")
            groups.allow_group(site, group.name, DOORS[1 + number % 4], hours)
        everybody = site.people()
        for person in everybody:
            groups.join_group(site, person.id, f"Group {person.id % 20}")
            if person.id % 10 == 0:
                own_rules.allow(site, person.id, "lab", Schedule(last_day=date(2040, 1, 1)))
        privacy.set_retention(site, 90)
        entries = [
            LogEntry(n + 1, 1.8e9 + 60 * n, "unlocked", person.name, person_id=person.id)
            for n, person in enumerate(everybody * 10)
        ]
        add_log(site, site.door("front"), Log(tuple(entries)))
    for door in DOORS:
        export_bundle(site, door)
    editing.revoke(site, 1)


class Browser:
    def __init__(self, root):
        self._root = root
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    def get(self, path, form=None):
        data = None if form is None else urllib.parse.urlencode(form).encode()
        with self._opener.open(self._root + path, data) as response:
            assert form is not None or response.url == self._root + path
            return response.read()

    def send(self, path, form):
        """As the page's script does, which gets no page in return."""
        data, headers = urllib.parse.urlencode(form).encode(), {"X-Requested-With": "fetch"}
        self._opener.open(urllib.request.Request(self._root + path, data, headers)).close()

    def export(self, path):
        return self.get(re.search(r'href="/([^"]+)" download', self.get(path, {}).decode())[1])


def timed(work, *arguments):
    """Seconds on the wall and of CPU, and the result. The server runs in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu, result


def time_pages(browser, other_program):
    print(f"  {f'median of {REPEATS}, ms':<24}{'warm':>8}{'cold':>8}{'cold CPU':>10}")
    met = True
    for label, path in PAGES.items():
        runs = []
        for _ in range(REPEATS):
            with other_program.transaction():
                other_program.note("a change from elsewhere")
            cold, cpu, _ = timed(browser.get, path)
            runs.append((timed(browser.get, path)[0], cold, cpu))
        warm, cold, cpu = map(statistics.median, zip(*runs, strict=True))
        in_time = max(warm, cold) < PAGE_TARGET
        mark = "" if in_time else "  MISSED"
        print(f"  {label:<24}{warm * 1e3:8.0f}{cold * 1e3:8.0f}{cpu * 1e3:10.0f}{mark}", flush=True)
        met &= in_time
    return met


def time_changes(browser):
    """Each form works out its gains and losses. The page that follows is timed apart."""
    print(f"  {f'median of {REPEATS}, ms':<24}{'form':>8}{'page':>8}{'form CPU':>10}")
    met = True
    for label, (page, *forms) in CHANGES.items():
        runs = []
        for _ in range(REPEATS):
            for path, fields in forms:
                browser.get(page)
                wall, cpu, _ = timed(browser.send, path, fields)
                after, _, shown = timed(browser.get, page)
                assert re.search(rb" (gain|lose)s? &#34;", shown)
                runs.append((wall, after, cpu))
        wall, after, cpu = map(statistics.median, zip(*runs, strict=True))
        in_time = max(wall, after) < PAGE_TARGET
        mark = "" if in_time else "  MISSED"
        print(
            f"  {label:<24}{wall * 1e3:8.0f}{after * 1e3:8.0f}{cpu * 1e3:10.0f}{mark}", flush=True
        )
        met &= in_time
    return met


def time_exports(browser, site):
    met = True
    for label, path in (("bundle", "doors/front/export"), ("roster", "roster/export")):
        wall, cpu, data = timed(browser.export, path)
        mark = "" if wall < EXPORT_TARGET else "  MISSED"
        print(f"  export the {label}: {wall:.2f} s, {cpu:.2f} s of CPU, {len(data):,} bytes{mark}")
        met &= wall < EXPORT_TARGET
    edited = data.replace(b"Group ", b"Team ")
    wall, cpu, plan = timed(lambda: preview_roster(site, read_roster(edited, Answers())))
    print(f"  preview a roster that changes {plan.changed:,}: {wall:.2f} s, {cpu:.2f} s of CPU")
    return met


def measure(path, count, fused):
    print(f"{count:,} people", flush=True)
    fill(path, count, fused)
    with Site.open(path, PASSPHRASE) as other_program:
        furnish(other_program)
        desk = Desk(path, idle_seconds=3600)
        listener = listen(0)
        server = server_for(create_app(desk), listener)
        threading.Thread(target=server.run, daemon=True).start()
        browser = Browser(address(listener))
        browser.get("unlock", {"passphrase": PASSPHRASE})
        met = time_changes(browser)
        met &= time_exports(browser, other_program)
        with other_program.transaction():
            other_program.save_settings(replace(other_program.settings, restored_from=time.time()))
        met &= time_pages(browser, other_program)
        desk.lock()
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000])
    sizes = parser.parse_args().people
    fused = enrol_eye([read_eye(photograph(0, shot)).template for shot in range(SHOTS)]).to_bytes()
    met = True
    for count in sizes:
        with tempfile.TemporaryDirectory() as folder:
            met &= measure(Path(folder, "site"), count, fused)
    sys.exit(not met)


if __name__ == "__main__":
    main()
