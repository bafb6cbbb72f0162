"""The running door's state, as `status` shows it."""

from edge_iris.door.clock import Trust
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.requests import BundleInUse, DaemonStatus, PanelState
from edge_iris.door.policy import open_hours
from edge_iris.door.policy.state import Door, Release
from edge_iris.door.policy.vocabulary import Moment
from edge_iris.protocol.hours import format_hours
from edge_iris.protocol.rules import wall_clock


def status_of(
    door: Door,
    moment: Moment,
    *,
    inputs: dict[Input, bool],
    scanner_at_job: bool,
    scanner_pid: int | None,
    bundle: BundleInUse | None,
    trust: Trust,
    faults: dict[str, str],
    started: float,
) -> DaemonStatus:
    now, calendar, spans = moment.monotonic, door.calendar, door.config.open_hours.spans
    until = door.unlocked_until if door.release is Release.TIMER else None
    local = wall_clock(moment.unix, calendar.time_zone) if calendar else None
    return DaemonStatus(
        locked=door.locked,
        relocks_in_seconds=None if until is None else until - now,
        slowed_for_seconds=door.no_scan_until - now if door.no_scan_until > now else None,
        inputs={name.value: active for name, active in inputs.items()},
        alarms=tuple(alarm.value for alarm, _ in door.alarms),
        scanner_ready=door.scanner_ready or scanner_at_job,
        scanner_pid=scanner_pid,
        bundle=bundle,
        clock_trusted=trust.trusted,
        clock=trust.reason,
        faults=dict(faults),
        up_seconds=now - started,
        kept_open_by=None if door.release is None else door.release.value,
        lockdown=door.lockdown.places,
        holiday=bool(calendar and local and local.date() in calendar.holidays),
        open_hours=format_hours(spans) or None,
        open_hours_obstacle=open_hours.obstacle(door, moment) if spans else None,
        second_factor=door.config.second_factor.enabled,
        panel=_panel(door, faults) if door.config.is_reader else None,
    )


def _panel(door: Door, faults: dict[str, str]) -> PanelState:
    if not door.panel_met or "panel" in faults:
        return PanelState.UNCONNECTED
    return PanelState.SECURE if door.config.panel.secure else PanelState.CLEAR
