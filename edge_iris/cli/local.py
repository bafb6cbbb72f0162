"""Commands for a site that is kept on its door's own Pi.

The site's user may not touch the door's files. So these run the door's own commands through sudo,
and pass the usual sealed files and bundle through a temporary folder.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import enrolment_report, reports
from edge_iris.cli.arguments import SitePath, open_site
from edge_iris.cli.changes import tell_gains_and_losses
from edge_iris.cli.enrolling import Again, NewPerson, OtherEye, Replace
from edge_iris.cli.terminal import progress, say
from edge_iris.door.config import DEFAULT_CONFIG
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol import stick
from edge_iris.protocol.bundle import BUNDLE_SUFFIX
from edge_iris.protocol.names import clean_name
from edge_iris.site.changes.saving import changing
from edge_iris.site.doors.status import door_status
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.site import Site

if TYPE_CHECKING:
    from edge_iris.enrollment.submissions import Confirmed

app, local_app = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(
    local_app, name="local", help="For a site on its door's own Pi.", rich_help_panel="Doors"
)

# Only the door's own commands read the file, through sudo. This user usually cannot.
DoorConfigFile = Annotated[
    Path, Option("--config", metavar="FILE", readable=False, help="The door's config file.")
]


@local_app.command()
def add(
    path: SitePath,
    name: Annotated[str, Argument(metavar="NAME", help="The person who stands at the door.")],
    other_eye: OtherEye = False,
    replace: Replace = False,
    again: Again = False,
    new_person: NewPerson = False,
    config: DoorConfigFile = DEFAULT_CONFIG,
) -> None:
    """Take a person's eyes at this Pi's door, enrol them, and update the door."""
    name = clean_name(name)
    with open_site(path) as site, _local_door(site, config) as door:
        enrolled = _enrol(
            site,
            door.capture(name),
            {"again": again, "new_person": new_person, "other_eye": other_eye, "replace": replace},
        )
        door.update()
    if not enrolled:
        raise EdgeIrisError("No eye was enrolled, for the reason given. Run the command again.")


@local_app.command()
def update(path: SitePath, config: DoorConfigFile = DEFAULT_CONFIG) -> None:
    """Give this Pi's door a new bundle, and collect its log. Run this after any change."""
    with open_site(path) as site, _local_door(site, config) as door:
        door.update()


class _LocalDoor:
    def __init__(self, site: Site, config: Path, folder: Path) -> None:
        self._site, self._config, self._folder = site, config, folder
        if not (heard := self._exchange()):
            raise EdgeIrisError(
                f"The door of {config} is not paired with this site, or its config has "
                "[courier] enabled = false."
            )
        self.name = heard[0]

    def capture(self, person: str) -> list[Path]:
        """Returns only the new capture, so that no option applies to one that was waiting."""
        waiting = stick.find_captures(self._folder)
        self._run("capture", person)
        self._exchange()
        return [path for path in stick.find_captures(self._folder) if path not in waiting]

    def update(self) -> None:
        from edge_iris.site.doors.export import export_to_file

        with progress("Exporting") as report:
            export_to_file(self._site, self.name, self._folder / f"door{BUNDLE_SUFFIX}", report)
        self._exchange()
        status = door_status(self._site, self.name)
        say(f'Door "{self.name}" is {status.state}.', "green")
        reports.warn_of_leftovers(status)

    def _exchange(self) -> list[str]:
        """Returns the names of the doors that were heard from."""
        self._run("courier", str(self._folder))
        if not stick.find_reports(self._folder):
            return []
        read = read_folder(self._site, self._folder)
        for text in read.warnings:
            say(text, "yellow")
        return read.collected.doors

    def _run(self, command: str, argument: str) -> None:
        """The door's guidance and errors reach the terminal. Its advice about sticks does not."""
        program = [sys.executable, "-m", "edge_iris.door.cli.main"]
        if self._config == DEFAULT_CONFIG:
            program = ["sudo", "edge-iris-door"]
        words = [*program, command, "--config", str(self._config), "--", argument]
        harmless = {key: value for key, value in os.environ.items() if "EDGE_IRIS_" not in key}
        # Under a stricter umask, this user could not read the files that the door's user writes.
        ran = subprocess.run(
            words, stdout=subprocess.DEVNULL, env=harmless, umask=0o022, check=False
        )
        if ran.returncode:
            raise EdgeIrisError(f"The door's {command} failed, for the reason given.")


@contextmanager
def _local_door(site: Site, config: Path) -> Iterator[_LocalDoor]:
    with TemporaryDirectory(prefix="edge-iris-", ignore_cleanup_errors=True) as folder:
        for door in site.doors():  # Folders that the door's user made could not be emptied.
            (stick.door_folder(Path(folder), door.name) / stick.CAPTURES_FOLDER).mkdir(parents=True)
        yield _LocalDoor(site, config, Path(folder))


def _enrol(site: Site, captures: list[Path], confirmed: "Confirmed") -> bool:
    """A capture that is refused is given up, since the person can simply look again."""
    from edge_iris.enrollment.enrol import discard, enrol
    from edge_iris.enrollment.submissions import files_under, gather

    gathered = gather(site, files_under(captures))
    with changing(site, atomic=False) as effect, progress("Enrolling") as report:
        enrolment = enrol(site, gathered, confirmed, report)
    discard(site, gathered.submissions)
    enrolment_report.print_refusals(enrolment)
    enrolment_report.print_warnings(site, enrolment, captures_kept=False)
    if enrolment.any_enrolled:
        enrolment_report.print_summary(site, enrolment)
        tell_gains_and_losses(site, effect)
    return enrolment.any_enrolled
