"""Times `edge-iris serve` over HTTPS with ten operators at work. Linux only.

    python -m benchmarks.serve [--people 10000] [--seconds 180] [--requests 10000]

The site is that of desk.py, linked through a real Mosquitto. One of its five doors is a real daemon
on simulated pins, and the server builds and sends bundles for all five.

Each operator opens a screen every 2 s on average, and keeps it live as the page's script does.
After one screen in 30, those who may do so suspend someone, and watch that page until the real
door has confirmed. Meanwhile the door's tamper switch opens now and then, and is timed until a
webhook has the alert. Times run to the last byte, and leave out the browser's drawing. Then the
door's link is killed, and timed in the same way. Last, all ten ask for screens without a pause,
while the server's memory is watched. Exits 1 on any miss.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import ssl
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.desk import PAGE_TARGET, PAGES, furnish
from benchmarks.link import PASSPHRASE, fill, fit, run_daemon, start
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.link.mosquitto import write_broker
from edge_iris.site.site import Site
from edge_iris.site.team.alert_services import add_service
from edge_iris.site.team.operators import Role, add_operator
from edge_iris.site.team.tls import CERTIFICATE_NAME
from tests.door.running import wait_until
from tests.link.inboxes import Webhook
from tests.link.rig import HOST, PC_COMMAND, LinkInProcess, Mosquitto, free_port

ROLES = [Role.ADMIN] * 2 + [Role.RECEPTION] * 6 + [Role.AUDITOR] * 2
PASSWORD = "a benchmark's password"
THINK_SECONDS, SCREENS_A_CHANGE = 2.0, 30
PULSE_SECONDS, REST_FACTOR, LONGEST_REST = 0.25, 4, 2.0  # As in static/live.js.
ALARM_SECONDS, SILENT_SECONDS, GROWTH_MB = 2, 60, 10
FORM, CONFIRMED = "a suspension's form, s", "until the real door has it, s"
SCREENS = {label: path for label, path in PAGES.items() if path != "site/confirm"}
SCREENS["history of a door"] = "site/history?door=lab&since=2020-01-01"


class Colleague:
    def __init__(self, number, port, tls):
        self.name, self.role, self.chance = (
            f"operator {number}",
            ROLES[number],
            random.Random(number),
        )
        self._connection = http.client.HTTPSConnection(HOST, port, context=tls)
        self._cookies, self._used_at = "", 0.0
        self.screens = [
            (label, path)
            for label, path in SCREENS.items()
            if not (self.role is Role.RECEPTION and path.startswith("site/"))
        ]

    def ask(self, path, form=None, sender="fetch"):
        if time.monotonic() - self._used_at > 5:
            self._connection.close()  # The server may have closed it by now.
        headers = {"Cookie": self._cookies, "X-Requested-With": sender}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        body = None if form is None else urlencode(form)
        self._connection.request("GET" if form is None else "POST", f"/{path}", body, headers)
        response = self._connection.getresponse()
        page, self._used_at = response.read(), time.monotonic()
        assert response.status == (200 if form is None else 204), (path, page)
        if cookies := response.headers.get_all("Set-Cookie"):
            self._cookies = "; ".join(cookie.split(";")[0] for cookie in cookies)
        return page

    def sign_in(self):
        self.ask("sign-in", {"name": self.name, "password": PASSWORD})

    def work(self, until, people, seconds):
        """Adds to `seconds` how long each screen and change took."""
        for count in itertools.count(self.chance.randrange(SCREENS_A_CHANGE)):
            label, path = self.chance.choice(self.screens)
            began = time.monotonic()
            page = self.ask(path)
            seconds[label].append(time.monotonic() - began)
            if count % SCREENS_A_CHANGE == 0 and self.role is not Role.AUDITOR:
                self._suspend(self.chance.randrange(2, people), seconds)
            self._keep_live(path, page, self.chance.uniform(0, 2 * THINK_SECONDS))
            if time.monotonic() > until:
                return

    def _suspend(self, person, seconds):
        began = time.monotonic()
        self.ask(f"people/{person}/suspend", {})
        seconds[FORM].append(time.monotonic() - began)
        while re.search(rb"admitted by:[^<]*front", self.ask(f"people/{person}", sender="live")):
            time.sleep(2 * PULSE_SECONDS)
        seconds[CONFIRMED].append(time.monotonic() - began)

    def _keep_live(self, path, page, seconds):
        shown, until = int(re.search(rb'data-news="(\d+)"', page)[1]), time.monotonic() + seconds
        rest = PULSE_SECONDS
        while time.monotonic() + rest < until:
            time.sleep(rest)
            began = time.monotonic()
            if (news := json.loads(self.ask("pulse"))["news"]) != shown:
                self.ask(path if page.count(b"data-live") > 1 else "alerts", sender="live")
                shown = news
            rest = min(max(PULSE_SECONDS, REST_FACTOR * (time.monotonic() - began)), LONGEST_REST)
        time.sleep(max(0, until - time.monotonic()))

    def hurry(self, requests):
        """Ends by signing in afresh, so that a session that is never freed would show."""
        for _ in range(requests - 2):
            self.ask(self.chance.choice(self.screens)[1])
        self.ask("lock", {})
        self.sign_in()


def time_alarms(daemon, hook, until):
    def tamper_alerts():
        return [alert for alert in hook.taken if "tamper" in alert["title"]]

    def wait_for(opened):
        before, began = len(tamper_alerts()), daemon("tamper", opened)
        wait_until(lambda: len(tamper_alerts()) > before)
        return tamper_alerts()[before]["at"] - began

    seconds = []
    while time.monotonic() < until:
        seconds.append(wait_for(True))
        wait_for(False)
        time.sleep(10)
    return seconds


def resident_mb(process):
    return (
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1e3
    )


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def set_up(stack, folder, people):
    hook = stack.enter_context(closing(Webhook()))
    with Site.create(folder / "site", PASSPHRASE) as site:
        fill(site, people)
        door = fit(site, folder, "front")
        furnish(site)
        config = write_broker(site, HOST, port := free_port(), folder / "broker")
        door.config.door.state_dir.mkdir()
        export_to_file(site, "front", door.config.bundle_file)
        add_service(site, hook.url)
        for number, role in enumerate(ROLES):
            add_operator(site, f"operator {number}", role, PASSWORD)
    stack.enter_context(closing(Mosquitto(config, port)))
    daemon = start(stack, run_daemon, door)
    link = stack.enter_context(closing(LinkInProcess(door)))
    daemon("next", "ready", "")
    return daemon, link, hook


def measure(folder, people, duration, requests):
    with ExitStack() as stack:
        daemon, link, hook = set_up(stack, folder, people)
        command = [*PC_COMMAND, "serve", folder / "site", "--listen", f"{HOST}:0"]
        environment = os.environ | {"EDGE_IRIS_PASSPHRASE": PASSPHRASE}
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        stack.enter_context(server)
        stack.callback(server.kill)
        port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
        tls = ssl.create_default_context(cafile=folder / "site" / CERTIFICATE_NAME)
        team = [Colleague(number, port, tls) for number in range(len(ROLES))]
        for colleague in team:
            colleague.sign_in()
        wait_until(lambda: b"Up to date" in team[0].ask("doors"))
        threads = stack.enter_context(ThreadPoolExecutor(len(team)))

        seconds, until, cpu = defaultdict(list), time.monotonic() + duration, cpu_seconds(server)
        working = [threads.submit(colleague.work, until, people, seconds) for colleague in team]
        alarms = time_alarms(daemon, hook, until)
        for each in working:
            each.result()
        share = (cpu_seconds(server) - cpu) / (time.monotonic() - until + duration)
        print(f"  The server used {share:.0%} of a core.")
        for label in filter(seconds.get, SCREENS):
            yield f"{label}, ms", 1e3 * np.array(seconds[label]), 95, 1e3 * PAGE_TARGET
        for label in filter(seconds.get, (FORM, CONFIRMED)):
            yield label, seconds[label], 100, None
        yield "an alarm to the webhook, s", alarms, 100, ALARM_SECONDS

        began = time.monotonic()
        link.close()
        while 'no answer at "front"' not in hook.titles and time.monotonic() < began + 300:
            time.sleep(0.1)
        yield "a silent door to the webhook, s", [time.monotonic() - began], 100, SILENT_SECONDS

        sizes = []
        for _ in range(10 if requests else 0):
            list(threads.map(lambda each: each.hurry(requests // 10 // len(team)), team))
            sizes.append(resident_mb(server))
        if sizes:
            print(f"  MB after each {requests // 10:,} requests:", *(f"{s:.0f}" for s in sizes))
            yield "growth after the first, MB", [sizes[-1] - sizes[0]], 100, GROWTH_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--requests", type=int, default=10_000)
    asked, missed = parser.parse_args(), False
    headings = f"{'times':>6}{'median':>9}{'judged':>9}{'at':>6}{'target':>8}"
    print(f"{f'{asked.people:,} people':34}{headings}")
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder), asked.people, asked.seconds, asked.requests)
        for what, figures, percentile, target in results:
            median, judged = np.percentile(figures, [50, percentile])
            missed |= (miss := target is not None and bool(judged > target))
            numbers = f"{median:9.2f}{judged:9.2f}{percentile:5}%{target or '':>8}"
            print(f"  {what:32}{len(figures):6}{numbers}{'  MISSED' * miss}", flush=True)
    print(f"Load {os.getloadavg()[0]:.1f} on {len(os.sched_getaffinity(0))} cores")
    return missed


if __name__ == "__main__":
    sys.exit(main())
