"""What `check` says of the door's modes, and of its panel."""

from collections.abc import Iterator
from contextlib import closing, suppress
from queue import Empty, Queue

from edge_iris.door.cli.printing import lockdown_words
from edge_iris.door.clock import judge_clock
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import export_time, signed_header
from edge_iris.door.hardware.panel.news import PanelLink, PanelNews
from edge_iris.door.ipc.findings import Finding
from edge_iris.door.ipc.requests import DaemonStatus, PanelState
from edge_iris.door.ipc.socket import NotRunning, read_status
from edge_iris.door.lockdown import read_lockdown
from edge_iris.protocol.hours import format_hours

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
        if header and judge_clock(config, not_before=export_time(config)).trusted:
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

    heard: Queue[PanelNews] = Queue()
    with closing(PanelReader(config, heard.put)), suppress(Empty):
        while not isinstance(news := heard.get(timeout=_PANEL_SECONDS), PanelLink):
            pass
        return news.fault or ""
    return "The reader did not start."
