"""Commands that take eye images: enroll, identify, and looking after the stored ones."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import enrolment_report, reports
from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.terminal import next_step, out, print_json, progress, say, warn
from edge_iris.errors import EdgeIrisError, ImageError
from edge_iris.protocol.messages import Side
from edge_iris.text.lists import counted, listed

app = typer.Typer()
PANEL = "Enrolment"


class SideChoice(StrEnum):
    LEFT = "left"
    RIGHT = "right"


_SIDES: dict[SideChoice | None, Side] = {SideChoice.LEFT: "left", SideChoice.RIGHT: "right"}

OtherEye = Annotated[
    bool, Option("--other-eye", help="An eye that matches nothing of theirs is their other one.")
]
Replace = Annotated[bool, Option("--replace", help="Each eye given loses the images that it had.")]
Again = Annotated[bool, Option("--again", help="Bring back one person who was erased.")]
NewPerson = Annotated[
    bool,
    Option(
        "--new-person",
        help="Add them although the name is like a staff number, or like that of someone "
        "who is erased, revoked or suspended.",
    ),
]


@app.command(rich_help_panel=PANEL)
def enroll(
    path: SitePath,
    sources: Annotated[
        list[Path],
        Argument(
            metavar="FOLDER...",
            help="Folders of PERSON/left and PERSON/right, a stick, captures, images or videos.",
        ),
    ],
    person: Annotated[str | None, Option(help="The one person whom they all show.")] = None,
    side: Annotated[
        SideChoice | None, Option(case_sensitive=False, help="All of the images show this eye.")
    ] = None,
    other_eye: OtherEye = False,
    replace: Replace = False,
    again: Again = False,
    new_person: NewPerson = False,
    as_json: AsJson = False,
) -> None:
    """Enrol every usable eye, and say why each other image was refused."""
    from edge_iris.enrollment.enrol import enrol
    from edge_iris.enrollment.submissions import Confirmed, files_under, gather

    confirmed = Confirmed(again=again, new_person=new_person, other_eye=other_eye, replace=replace)
    with open_site(path) as site:
        with progress("Reading videos") as report:
            gathered = gather(site, files_under(sources), person, _SIDES.get(side), report)
        with reported(site, atomic=False, as_json=as_json):
            with progress("Enrolling") as report:
                enrolment = enrol(site, gathered, confirmed, report)
            if as_json:
                enrolment_report.print_pictures_as_json(enrolment)
            else:
                enrolment_report.print_refusals(enrolment)
            enrolment_report.print_warnings(site, enrolment)
            if not (enrolment.people or enrolment.skipped):
                raise EdgeIrisError(
                    f"No eye was enrolled: no images or captures are in {_named(sources)}. "
                    "A folder of eyes holds PERSON/left/*.png and PERSON/right/*.png."
                )
            if not enrolment.any_enrolled:
                raise EdgeIrisError(
                    "No eye was enrolled: every file was refused or skipped, for the reason given."
                )
            if not as_json:
                enrolment_report.print_summary(site, enrolment)
        if not as_json:
            enrolment_report.print_next_step(site, enrolment)


@app.command(rich_help_panel=PANEL)
def discard(
    path: SitePath,
    sources: Annotated[
        list[Path], Argument(metavar="CAPTURE...", help="Captures, or a stick for all on it.")
    ],
) -> None:
    """Give up captures that are not enrolled. Their door deletes them with its next bundle."""
    from edge_iris.enrollment import enrol
    from edge_iris.enrollment.submissions import files_under, gather

    with change_site(path) as site:
        gathered = gather(site, files_under(sources))
        for skipped in gathered.skipped:
            warn(f"skipped  {skipped.path}: {skipped.reason}")
        if not any(submission.capture for submission in gathered.submissions):
            raise EdgeIrisError(f"No capture of this site's doors is in {_named(sources)}.")
        if names := [each.person for each in enrol.discard(site, gathered.submissions)]:
            say(f"Discarded {counted(len(names), 'capture')}: {listed(names)}.", "green")
        else:
            say("The site has dealt with all of those captures already.")


@app.command(rich_help_panel=PANEL)
def identify(
    path: SitePath,
    images: Annotated[
        list[str],
        Argument(
            metavar="IMAGE...",
            help="Images or videos.",
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Give the door's decision on each image or video alone, without liveness or rules."""
    from edge_iris.door.scanner.file_visit import identify_file
    from edge_iris.images.parallel import map_in_parallel
    from edge_iris.site.doors.export import site_gallery
    from edge_iris.vision import networks

    with open_site(path) as site:
        with progress("Loading templates") as report:
            gallery, names = site_gallery(site, report)
        reports.warn_of_tightening(site)
        reports.warn_of_failed_eyes(site)

    def decide(name: str) -> dict[str, object]:
        line: dict[str, object] = dict.fromkeys(
            ("image", "person", "reason", "rank", "ms", "distance")
        )
        networks.warm_up()  # Loading is no part of "ms".
        try:
            timed = identify_file(Path(name), gallery)
        except ImageError as error:
            return line | {"image": name, "reason": f"unreadable: {error}", "ms": 0.0}
        decision = timed.decision
        line |= {"image": name, "ms": round(timed.seconds * 1000, 2)}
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
    from edge_iris.site.gallery import derive

    with change_site(path) as site:
        person = derive.remove_image(site, number)
        say(
            f"Removed it. {site.label(person)}'s images now: {reports.eye_counts(person)}.", "green"
        )
        reports.warn_of_failed_eyes(site)


@app.command(rich_help_panel=PANEL)
def refresh(path: SitePath) -> None:
    """After an upgrade, derive the templates again now. Other commands do so when they must."""
    from edge_iris.site.gallery.derive import refresh_templates

    with open_site(path) as site, reported(site, atomic=False):
        with progress("Deriving templates") as report:
            eyes = refresh_templates(site, report)
        say(f"Derived {counted(eyes, 'eye')} again." if eyes else "All templates are current.")
        reports.warn_of_failed_eyes(site)


def _named(sources: list[Path]) -> str:
    return listed([str(source) for source in sources])
