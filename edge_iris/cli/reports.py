"""What several commands say about doors and eyes."""

from collections.abc import Sequence
from datetime import datetime

from edge_iris.cli.terminal import next_step, say, warn
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.pairing import visible_light_warning
from edge_iris.site.doors.status import DoorStatus, doors_needing_export, lockdowns
from edge_iris.site.gallery.eyes import refused_eyes, refused_eyes_warning, stale_eyes
from edge_iris.site.gallery.tightened import tightening_warning
from edge_iris.site.link.health import Concern
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site
from edge_iris.text.command_advice import advised
from edge_iris.text.lists import counted


def export_command(site: Site, door: str) -> tuple[object, ...]:
    if is_linked(site):
        return "sync", site.path
    return "export", site.path, door, "--out", f"{door}.bundle"


def name_doors_to_export(site: Site, doors: Sequence[str] | None = None) -> None:
    """End a change by naming the doors that it has yet to reach."""
    doors = doors_needing_export(site) if doors is None else doors
    if doors:
        say(f"Doors that need a new bundle: {', '.join(doors)}.")
        next_step(*export_command(site, doors[0]))
    else:
        say("No door needs a new bundle.")
        next_step("status", site.path, why="to see how the site stands")


def warn_of_leftovers(status: DoorStatus) -> None:
    if status.may_still_admit:
        say(f'"{status.door.name}" may still admit: {status.leftover_words}.', "bold red")
    for text, remedy in status.cautions:
        say(advised(text, remedy), "yellow")


def tell_lockdowns(statuses: Sequence[DoorStatus]) -> None:
    for words, doors in lockdowns(statuses).items():
        say(f"{words}: {', '.join(doors)}.", "bold")


def tell_concerns(found: Sequence[Concern]) -> None:
    for concern in found:
        since = f" Since {when(concern.since)}." if concern.since else ""
        say(advised(concern.text + since, concern.remedy), "bold red")
    if not found:
        say("Nothing needs a person.", "green")


def warn_of_visible_light(site: Site, names: Sequence[str]) -> None:
    if text := visible_light_warning(site, names):
        warn(text)


def warn_of_tightening(site: Site) -> None:
    if text := tightening_warning(site):
        warn(text)


def warn_of_failed_eyes(site: Site) -> None:
    if (refused := refused_eyes(site)) and stale_eyes(site):
        warn(
            f"Another version of Edge Iris refused {counted(len(refused), 'eye')}, which no door "
            "gets. This version may accept them. To find out, run: edge-iris refresh SITE"
        )
    elif warning := refused_eyes_warning(site):
        warn(warning)


def eye_counts(person: PersonRecord) -> str:
    counts = (
        f"{eye.side or 'eye'} {'failed' if eye.problem else eye.images}" for eye in person.eyes
    )
    return ", ".join(counts) or "none"


def when(unix_time: float | None) -> str:
    return "never" if unix_time is None else f"{datetime.fromtimestamp(unix_time):%Y-%m-%d %H:%M}"
