"""Commands that take eye images: enroll, identify, and looking after the stored ones."""

import time
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from edge_iris.bundle.messages import Side
from edge_iris.cli import reports
from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.terminal import next_step, out, print_json, progress, say, warn
from edge_iris.errors import EdgeIrisError, ImageError
from edge_iris.site.access import access_of
from edge_iris.site.plain_words import counted, listed
from edge_iris.site.records import ENOUGH_IMAGES, PersonStatus
from edge_iris.site.site import Site

if TYPE_CHECKING:
    from edge_iris.enrollment.outcomes import Enrolment

app = typer.Typer()
PANEL = "Enrolment"


class SideChoice(StrEnum):
    LEFT = "left"
    RIGHT = "right"


_SIDES: dict[SideChoice | None, Side] = {SideChoice.LEFT: "left", SideChoice.RIGHT: "right"}


@app.command(rich_help_panel=PANEL)
def enroll(
    path: SitePath,
    sources: Annotated[
        list[Path],
        Argument(
            metavar="FOLDER...",
            help="Folders of PERSON/left and PERSON/right, a door's stick or captures, or images.",
        ),
    ],
    person: Annotated[str | None, Option(help="All of the images show this person.")] = None,
    side: Annotated[
        SideChoice | None, Option(case_sensitive=False, help="All of the images show this eye.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Also enrol people who were erased.")] = False,
    as_json: AsJson = False,
) -> None:
    """Enrol every usable eye, and say why each other image was refused."""
    from edge_iris.enrollment.enrol import enrol_paths

    with open_site(path) as site:
        with progress("Enrolling") as report:
            enrolment = enrol_paths(
                site, sources, person=person, side=_SIDES.get(side), again=again, progress=report
            )
        (_print_enrolment_json if as_json else _print_refusals)(enrolment)
        reports.warn_of_failed_eyes(site)
        if not enrolment.any_enrolled:
            raise EdgeIrisError(_why_no_eyes(enrolment, sources))
        _warn_of_visible_light(site, enrolment)
        if not as_json:
            _print_summary(site, enrolment)


@app.command(rich_help_panel=PANEL)
def identify(
    path: SitePath,
    images: Annotated[list[str], Argument(metavar="IMAGE...", help="Images of eyes.")],
    as_json: AsJson = False,
) -> None:
    """Give the door's decision on each image alone, without liveness or rules."""
    from edge_iris.images import read_image
    from edge_iris.parallel import map_in_parallel
    from edge_iris.site.exchange.export import site_gallery
    from edge_iris.vision import networks, search

    with open_site(path) as site:
        with progress("Loading templates") as report:
            gallery, names = site_gallery(site, report)
        reports.warn_of_failed_eyes(site)

    def decide(name: str) -> dict[str, object]:
        line: dict[str, object] = dict.fromkeys(
            ("image", "person", "reason", "rank", "ms", "distance")
        )
        try:
            image = read_image(Path(name))
        except ImageError as error:
            return line | {"image": name, "reason": f"unreadable: {error}", "ms": 0.0}
        networks.warm_up()  # Loading is no part of "ms".
        started = time.perf_counter()
        decision = search.identify(image, gallery)
        line |= {"image": name, "ms": round((time.perf_counter() - started) * 1000, 2)}
        if match := decision.match:
            found = {"person": names[match.index], "rank": match.rank, "distance": match.distance}
            return line | found | {"reason": "recognised"}
        return line | {"reason": decision.refusal.value if decision.refusal else "not recognised"}

    # On a terminal the lines themselves show the progress.
    with nullcontext(lambda *_: None) if out.is_terminal else progress("Identifying") as report:
        for done, line in enumerate(map_in_parallel(decide, images), 1):
            report(done, len(images))
            if as_json:
                print_json(line)
            elif line["person"] is None:
                say(f"{line['image']}: {line['reason']}")
            else:
                details = f"distance {line['distance']:.3f}, rank {line['rank']}"
                say(f"{line['image']}: {line['person']} ({details})", "green")
    if not as_json:
        next_step("inspect", "IMAGE", "--out", "DIR", why="to see what was found in an image")


@app.command(rich_help_panel=PANEL)
def remove_image(
    path: SitePath,
    number: Annotated[
        int, Argument(metavar="NUMBER", help="The image's number, as `show` gives it.")
    ],
) -> None:
    """Delete one stored image, and derive its eye from the rest."""
    from edge_iris.enrollment import derive

    with open_site(path) as site:
        person = derive.remove_image(site, number)
        say(f"Removed it. {person.name}'s images now: {reports.eye_counts(person)}.", "green")
        reports.name_doors_to_export(site)


@app.command(rich_help_panel=PANEL)
def refresh(path: SitePath) -> None:
    """After an upgrade, derive the templates again now. Other commands do so when they must."""
    from edge_iris.enrollment.derive import refresh_templates

    with open_site(path) as site:
        with progress("Deriving templates") as report:
            eyes = refresh_templates(site, report)
        say(f"Derived {counted(eyes, 'eye')} again." if eyes else "All templates are current.")
        reports.warn_of_failed_eyes(site)
        reports.name_doors_to_export(site)


def _print_enrolment_json(enrolment: "Enrolment") -> None:
    for outcome in enrolment.people:
        for each in outcome.pictures:
            print_json(
                {
                    "image": each.picture.path,
                    "person": outcome.name,
                    "side": each.picture.side,
                    "verdict": each.verdict,
                    "reason": each.reason or None,
                    "visible_light": each.visible_light,
                }
            )
    for skipped in enrolment.skipped:
        print_json(
            {"image": skipped.path, "person": None, "verdict": "skipped", "reason": skipped.reason}
        )


def _print_refusals(enrolment: "Enrolment") -> None:
    for skipped in enrolment.skipped:
        say(f"skipped  {skipped.path}: {skipped.reason.rstrip('.')}.", "yellow")
    for outcome in enrolment.people:
        for each in outcome.pictures:
            if each.reason:
                advice = f" {each.advice.rstrip('.')}." if each.advice else ""
                say(f"refused  {each.picture.path}: {each.reason}.{advice}", "yellow")


def _why_no_eyes(enrolment: "Enrolment", sources: list[Path]) -> str:
    if enrolment.people or enrolment.skipped:
        return "No eye was enrolled: every file was refused or skipped, for the reason given."
    return (
        f"No eye was enrolled: no images or captures are in {listed(list(map(str, sources)))}. "
        "A folder of eyes holds PERSON/left/*.png and PERSON/right/*.png."
    )


def _warn_of_visible_light(site: Site, enrolment: "Enrolment") -> None:
    doors = [door.name for door in site.doors() if door.infrared]
    if doors or not site.doors():
        names = (o.name for o in enrolment.people if any(p.visible_light for p in o.pictures))
        reports.warn_of_visible_light(list(dict.fromkeys(names)), doors)


def _print_summary(site: Site, enrolment: "Enrolment") -> None:
    from edge_iris.enrollment.outcomes import PictureVerdict

    people = list({o.person.id: o.person for o in enrolment.people if o.person}.values())
    new, already = enrolment.count(PictureVerdict.ENROLLED), enrolment.count(PictureVerdict.ALREADY)
    eyes = sum(len(person.usable_eyes) for person in people)
    say(
        f"{counted(new, 'image')} enrolled, {already:,} there already, "
        f"{enrolment.count(PictureVerdict.REFUSED):,} refused. "
        f"That makes {counted(eyes, 'eye')} of {counted(len(people), 'person')}.",
        "green",
    )
    present = {person.name for person in people if person.usable_eyes}
    if missed := [*dict.fromkeys(o.name for o in enrolment.people if o.name not in present)]:
        warn(f"Not enrolled: {listed(missed)}.")
    if few := [p.name for p in people if not all(eye.enough for eye in p.eyes)]:
        say(f"An eye with fewer than {ENOUGH_IMAGES} images works less well: {listed(few)}.")
    for person in people:
        if person.status != PersonStatus.ACTIVE:
            warn(f"{person.name} stays {person.status}; enrolling does not change that.")

    doors = site.doors()
    waiting = (p for p in people if p.status == PersonStatus.ACTIVE and not access_of(site, p.id))
    if not doors:
        next_step("pair", site.path, "front", "--out", "front.key", "--everyone")
    elif first := next(waiting, None):
        next_step("allow", site.path, first.name, doors[0].name, why="for each who has no door yet")
    else:
        reports.name_doors_to_export(site)
