"""The commands that need a person at the camera: capture and check."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from edge_iris.door.cli import printing, self_test
from edge_iris.door.cli.options import ConfigOption, JsonOption
from edge_iris.door.cli.self_test import try_modes
from edge_iris.door.config import DEFAULT_CONFIG
from edge_iris.door.config_file import load_config
from edge_iris.door.ipc.findings import CaptureReport
from edge_iris.door.ipc.requests import CaptureRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.protocol.names import clean_name, printable

app = typer.Typer()


@app.command()
def capture(
    name: Annotated[str, typer.Argument(help="The person's name, as the site should list it.")],
    config_file: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Take a person's eyes at the running door, sealed so that only the site opens them."""
    name = clean_name(name)
    reply = ask_daemon(load_config(config_file), CaptureRequest(name), _say)
    report = msgspec.convert(reply.result, CaptureReport)
    images = " and ".join(f"{count} of the {side} eye" for side, count in report.images.items())
    print(printable(f"Sealed images of {name}, {images}, in {report.file}"))
    for side in report.missing:
        print(f"The {side} eye is missing. One will do; to add it, capture again.")
    if report.no_reflex:
        print(
            "Their pupil did not answer the white light, so doors will refuse them. Bright light "
            "on the face does that, and so do some drugs and diseases. If they wear patterned "
            "contact lenses, have them take those out and capture again. Otherwise, if `check` "
            "passes, waive the test after enrolling: edge-iris waive-reflex SITE PERSON"
        )
    print("Next: plug in a USB stick, take it to the PC and run: edge-iris enroll SITE STICK")


@app.command()
def check(
    config_file: ConfigOption = DEFAULT_CONFIG,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to save the findings and the pictures.")
    ] = Path("edge-iris-check"),
    wait: Annotated[
        int,
        typer.Option(
            metavar="SECONDS", min=0, max=600, help="Time to operate each input. 0 only reads them."
        ),
    ] = 20,
    as_json: JsonOption = False,
) -> None:
    """Set the focus, and try the camera, lights, liveness, inputs, clock and bundle."""
    config = load_config(config_file)
    report = self_test.try_doorway(config, _say)
    findings = [
        *report.findings,
        *self_test.try_inputs(config, wait, _say),
        self_test.try_clock(config),
        self_test.try_bundle(config),
        *try_modes(config),
    ]
    if report.pictures:
        findings.append(self_test.save_pictures(report.pictures, out))
    for finding in findings:
        print(printing.json_line(finding) if as_json else printing.finding_lines(finding))
    self_test.save_findings(config, findings, out, _say)
    if failed := [finding.part for finding in findings if finding.ok is False]:
        _say(f"To mend: {', '.join(failed)}. Then check again.")
        raise typer.Exit(1)
    _say("Nothing failed.")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
