"""The tests of `check`. They go through the daemon if one runs, as it holds the pins and camera."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, Queue

import msgspec

from edge_iris.door.cli.printing import finding_lines, lockdown_words, people_and_eyes, tightening
from edge_iris.door.cli.times import local_time
from edge_iris.door.clock import judge_clock
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import bundle_times, installed_header, signed_header
from edge_iris.door.hardware.gpio import GpioPins
from edge_iris.door.hardware.panel.messages import PanelLink, PanelMessage
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.findings import DoorwayReport, Finding
from edge_iris.door.ipc.requests import CheckRequest, DaemonStatus, PanelState
from edge_iris.door.ipc.socket import NotRunning, ask_daemon, is_running, read_status
from edge_iris.door.lockdown import read_lockdown
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.hours import format_hours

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
    except Exception as error:  # A camera library may raise anything, and that is a finding.
        cause = str(error) if isinstance(error, EdgeIrisError) else repr(error)
        untried = [
            Finding(part, None, "needs the camera")
            for part in ("focus", "lights", "glints", "liveness", "white LED", "speed")
        ]
        return DoorwayReport([Finding("camera", False, "cannot be used", cause), *untried])


def save_pictures(pictures: dict[str, bytes], folder: Path) -> Finding:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, png in pictures.items():
            write_atomically(folder / name, png)
    except OSError as error:
        detail = f"cannot be saved in {folder}: {error.strerror}"
        return Finding("pictures", False, detail, "Name another folder with --out.")
    return Finding("pictures", True, f"in {folder}; they show your eye, so delete them afterwards")


def last_check_file(config: Config) -> Path:
    return config.door.state_dir / "last-check.txt"


def save_findings(config: Config, findings: list[Finding], folder: Path, say: Say) -> None:
    """Writes one copy for the administrator, and one for `support` to find."""
    lines = [f"Checked at {local_time(time.time(), zone=True)}.", *map(finding_lines, findings), ""]
    for path in (folder / "findings.txt", last_check_file(config)):
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, "\n".join(lines).encode())
        except OSError as error:
            say(f"The findings cannot be saved as {path}: {error.strerror}.")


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
    trust = judge_clock(config, bundle_times(config))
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


_PANEL_SECONDS = 10.0


def try_modes(config: Config) -> Iterator[Finding]:
    try:
        status = read_status(config)
    except NotRunning:
        status = None
    header = signed_header(config)
    if lockdown := read_lockdown(config, header):
        lifts = {"site": "edge-iris lockdown SITE --off", "door": "edge-iris-door lockdown --off"}
        remedy = f"To lift it: {', and '.join(lifts[place] for place in lockdown.places)}"
        detail = f"{lockdown_words(lockdown.places)}, so no eye opens the door"
        yield Finding("lockdown", False, detail, remedy)
    if status and status.holiday:
        yield Finding("holiday", True, "today weekly hours admit nobody")
    if spans := config.open_hours.spans:
        hours = format_hours(spans)
        if header and judge_clock(config, bundle_times(config)).trusted:
            waiting = status and status.open_hours_obstacle
            yield Finding("open hours", True, hours + (f"; not now: {waiting}" if waiting else ""))
        else:
            remedy = "They need a bundle and a trusted clock."
            yield Finding("open hours", False, f"{hours}, but they cannot begin", remedy)
    if config.lock.bolt:
        yield Finding("bolt", None, "relocks when the door contact says shut; try that by hand")
    if config.second_factor.enabled:
        detail = f"iris and keypad within {config.second_factor.seconds:g} s; try that by hand"
        yield Finding("second factor", None, detail)
    if config.is_reader:
        fault = _running_panel_fault(status) if status else _panel_fault(config)
        connected = PanelState.SECURE if config.panel.secure else PanelState.CLEAR
        yield Finding("panel", not fault, PanelState.UNCONNECTED if fault else connected, fault)


def _running_panel_fault(status: DaemonStatus) -> str:
    if status.panel is PanelState.UNCONNECTED:
        return status.faults.get("panel", "The door has only just started. Check again.")
    return ""


def _panel_fault(config: Config) -> str:
    from edge_iris.door.hardware.panel.reader import PanelReader

    heard: Queue[PanelMessage] = Queue()
    with closing(PanelReader(config, heard.put)), suppress(Empty):
        while not isinstance(news := heard.get(timeout=_PANEL_SECONDS), PanelLink):
            pass
        return news.fault or ""
    return "The reader did not start."
