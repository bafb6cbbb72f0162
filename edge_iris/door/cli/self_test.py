"""The whole of `check`: through the daemon if one runs, since it holds the pins and the camera."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from edge_iris.door.cli.printing import people_and_eyes, tightening
from edge_iris.door.cli.times import local_time
from edge_iris.door.clock import judge_clock
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import export_time, installed_header
from edge_iris.door.hardware.gpio import GpioPins
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.findings import DoorwayReport, Finding
from edge_iris.door.ipc.requests import CheckRequest
from edge_iris.door.ipc.socket import ask_daemon, is_running, read_status
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically

_POLL_SECONDS = 0.05
# For each input: what to do to it, its state then, and the config keys of its pin and level.
_INPUTS = {
    Input.EXIT_BUTTON: ("Press the exit button", "pressed", "exit_button", "pressed"),
    Input.KEYPAD: ("Use the keypad or card reader", "granting", "keypad", "granted"),
    Input.DOOR_CONTACT: ("Open the door", "open", "door_contact", "open"),
    Input.TAMPER: ("Open the case", "open", "tamper", "open"),
    Input.FIRE: ("Trip the fire panel's relay", "active", "fire", "active"),
}

Say = Callable[[str], None]


def try_doorway(config: Config, say: Say) -> DoorwayReport:
    if not config.camera.can.watch:
        return DoorwayReport([Finding("camera", None, 'none: [camera] source is "files"')])
    try:
        if is_running(config):
            return msgspec.convert(ask_daemon(config, CheckRequest(), say).result, DoorwayReport)
        from edge_iris.door.scanner.setup.check import check_doorway
        from edge_iris.door.scanner.setup.focusing import open_in_focus

        with closing(open_in_focus(config)) as doorway:
            return check_doorway(doorway, config, Feedback(say=say))
    except EdgeIrisError as error:
        untried = [
            Finding(part, None, "needs the camera")
            for part in ("focus", "lights", "glints", "liveness", "white LED", "speed")
        ]
        return DoorwayReport([Finding("camera", False, "cannot be used", str(error)), *untried])


def save_pictures(pictures: dict[str, bytes], folder: Path) -> Finding:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, png in pictures.items():
            write_atomically(folder / name, png)
    except OSError as error:
        detail = f"cannot be saved in {folder}: {error.strerror}"
        return Finding("pictures", False, detail, "Name another folder with --out.")
    return Finding("pictures", True, f"in {folder}; they show your eye, so delete them afterwards")


def try_inputs(config: Config, wait_seconds: float, say: Say) -> list[Finding]:
    try:
        if is_running(config):
            return _try_each(
                lambda: {Input(name): on for name, on in read_status(config).inputs.items()},
                wait_seconds,
                say,
            )
        with closing(GpioPins(config)) as pins:
            return _try_each(pins.read, wait_seconds, say)
    except EdgeIrisError as error:
        return [Finding("inputs", False, "cannot be read", str(error))]


def _try_each(
    read: Callable[[], dict[Input, bool]], wait_seconds: float, say: Say
) -> list[Finding]:
    findings = []
    for name, active in read().items():
        action, state, key, level = _INPUTS[name]
        if active:
            remedy = (
                f"If it is not {state}, look for a broken or shorted wire, "
                f"or reverse [inputs] {key}_{level}_level."
            )
            findings.append(Finding(name, False, f"reads {state} already", remedy))
        elif not wait_seconds:
            findings.append(Finding(name, None, "at rest; not operated"))
        else:
            say(f"{action} within {wait_seconds:g} s.")
            deadline = time.monotonic() + wait_seconds
            while not (active := read()[name]) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            remedy = "" if active else f"Check its wires, and [inputs] {key}_pin."
            findings.append(
                Finding(name, active, f"{'' if active else 'never '}read {state}", remedy)
            )
    return findings or [Finding("inputs", None, "none is configured")]


def try_clock(config: Config) -> Finding:
    trust = judge_clock(config, not_before=export_time(config))
    now = local_time(time.time(), zone=True)
    if trust.trusted:
        return Finding("clock", True, f"{now}, {trust.reason}")
    detail = f"{now} is not trusted, so people with dates or hours are refused"
    return Finding("clock", False, detail, trust.reason[0].upper() + trust.reason[1:])


def try_bundle(config: Config) -> Finding:
    try:
        header = installed_header(config)
    except (EdgeIrisError, OSError) as error:
        return Finding("bundle", False, "none usable, so no eye opens the door", str(error))
    holds = people_and_eyes(header.people, header.eyes)
    detail = f"{holds}; exported {local_time(header.exported_at)}"
    if header.tightened_eyes:
        detail += f"; threshold {tightening(header.tightened_eyes)}"
    return Finding("bundle", True, detail)
