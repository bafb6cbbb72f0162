"""Times the desk on a link, with a real Mosquitto on loopback. Linux only.

    python -m benchmarks.desk_link [--people 10000]

The door is a real daemon and `edge-iris-door link`, on simulated pins. An alarm is timed from the
tamper switch's opening until Chromium shows it. Screens are timed as in desk.py, one after another,
from a change that the desk sends by itself until the door has confirmed it. Exits 1 on any miss.
"""

import argparse
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.desk import PAGE_TARGET, PAGES, Browser
from benchmarks.link import ALARM_SECONDS, ALARMS, PASSPHRASE, fill, fit, run_daemon, start
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.link.mosquitto import write_broker
from edge_iris.site.people.editing import suspend
from edge_iris.site.site import Site
from tests.desk.chromium import chromium
from tests.door.running import wait_until
from tests.link.rig import HOST, PC_COMMAND, LinkInProcess, Mosquitto, free_port

SYNCS = 3
SCREENS = [path for path in PAGES.values() if path != "site/confirm"]


def time_alarms(address, daemon):
    seconds = []
    with chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_label("Passphrase").fill(PASSPHRASE)
        page.keyboard.press("Enter")
        page.get_by_text("Latest changes").wait_for()
        page.goto(f"{address}doors")
        page.get_by_text("Online", exact=True).wait_for()
        for _ in range(ALARMS):
            began = daemon("tamper", True)
            page.wait_for_function("() => document.querySelector('#alerts .bad')")
            seconds.append(time.monotonic() - began)
            daemon("tamper", False)
            page.wait_for_function("() => !document.querySelector('#alerts .bad')")
    return seconds


def time_screens(address):
    browser, milliseconds = Browser(address), []
    browser.get("unlock", {"passphrase": PASSPHRASE})
    wait_until(lambda: b"Up to date" in browser.get("doors"))
    for number in range(1, SYNCS + 1):
        browser.send(f"people/{number}/resume", {})
        assert b"Up to date" not in browser.get("doors")
        for path in itertools.cycle(SCREENS):
            began = time.monotonic()
            page = browser.get(path)
            milliseconds.append(1000 * (time.monotonic() - began))
            if path == "doors" and b"Up to date" in page:
                break
            time.sleep(0.1)
    return milliseconds


def measure(folder, people):
    with ExitStack() as stack:
        with Site.create(folder / "site", PASSPHRASE) as site:
            fill(site, people)
            for number in range(1, SYNCS + 1):
                suspend(site, number)
            config = write_broker(site, HOST, port := free_port(), folder / "broker")
            door = fit(site, folder, "front")
            door.config.door.state_dir.mkdir()
            export_to_file(site, "front", door.config.bundle_file)
        stack.enter_context(closing(Mosquitto(config, port)))
        daemon = start(stack, run_daemon, door)
        stack.enter_context(closing(LinkInProcess(door)))
        command = [*PC_COMMAND, "desk", folder / "site"]
        desk = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(desk.kill)
        address = re.search(r"http://\S+", desk.stdout.readline())[0]
        daemon("next", "ready", "")
        yield "a screen while it syncs, ms", time_screens(address), 1000 * PAGE_TARGET
        yield "an alarm to the page, s", time_alarms(address, daemon), ALARM_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=10_000)
    people, missed = parser.parse_args().people, False
    print(f"{f'{people:,} people':32}{'times':>6}{'median':>9}{'worst':>9}{'target':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for what, figures, target in measure(Path(folder), people):
            missed |= (miss := max(figures) > target)
            numbers = f"{statistics.median(figures):9.2f}{max(figures):9.2f}{target:9g}"
            print(f"  {what:30}{len(figures):6}{numbers}{'  MISSED' * miss}", flush=True)
    print(f"Load {os.getloadavg()[0]:.1f} on {len(os.sched_getaffinity(0))} cores")
    return missed


if __name__ == "__main__":
    sys.exit(main())
