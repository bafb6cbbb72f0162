"""The tick: it feeds the policy and carries out its orders. Nothing in it waits on anything."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from queue import Empty, Queue
from typing import TYPE_CHECKING

from edge_iris.door.clock import ClockWatch, describe
from edge_iris.door.controller.event_output import EventOutput
from edge_iris.door.controller.light_and_buzzer import LightAndBuzzer
from edge_iris.door.controller.lock_time import read_lock_time, save_lock_time
from edge_iris.door.controller.reporter import Health, Reporter
from edge_iris.door.controller.scanner_jobs import ScannerJobs
from edge_iris.door.controller.state_watch import StateChange, StateWatch
from edge_iris.door.controller.status import status_of
from edge_iris.door.controller.supervisor import DoorwayFactory, Supervisor
from edge_iris.door.controller.systemd import Notifier
from edge_iris.door.events import Event, Kind
from edge_iris.door.exchange.installed import bundle_times
from edge_iris.door.hardware.files_camera import VisitorQueue
from edge_iris.door.hardware.panel.messages import PanelLink, PanelMessage, PanelSignal, ReadSettled
from edge_iris.door.hardware.pins import Debouncer, Input, Output, Pins
from edge_iris.door.ipc.glimpse import Glimpse
from edge_iris.door.ipc.messages import (
    BundleUnusable,
    FromScanner,
    Guidance,
    LivenessHealth,
    Lost,
    Nobody,
    Ready,
    Recognised,
    Rejected,
    Scan,
)
from edge_iris.door.ipc.requests import (
    AnnounceRequest,
    BundleInUse,
    DaemonStatus,
    EventsRequest,
    LockRequest,
    Note,
    Reply,
    StatusRequest,
    UnlockRequest,
)
from edge_iris.door.ipc.socket import Call, RequestServer
from edge_iris.door.policy import step as policy
from edge_iris.door.policy.state import Door, Lockdown
from edge_iris.door.policy.vocabulary import (
    Action,
    BundleChanged,
    CalendarChanged,
    InputChanged,
    Moment,
    PolicyInput,
    ReportEvent,
    SaveLockTime,
    ScannerLent,
    SendRead,
    SetAlarm,
    SetLock,
    Show,
    StartScan,
    Tick,
    WithdrawRead,
)

if TYPE_CHECKING:
    from edge_iris.door.hardware.panel.reader import PanelReader

TICK_SECONDS = 0.02
FLUSH_SECONDS = 3.0
OVERDUE = "Answers come too late to be used. Stop other work on this computer, or cool it."

Message = FromScanner | Call | ReportEvent | StateChange | PanelMessage


class Controller:
    """`files` are the files camera's visitors. `faults` are those known before the start."""

    def __init__(
        self, door: Door, pins: Pins, files: VisitorQueue | None, faults: dict[str, str]
    ) -> None:
        self._door, self._pins, self._config = door, pins, door.config
        self._files, self._first_faults = files, faults
        self._inbox: Queue[Message] = Queue()
        self._inputs = Debouncer(pins.read())
        self._clock = ClockWatch(
            door.config,
            lambda text: self._inbox.put(ReportEvent(Kind.CLOCK, text)),
            lambda: bundle_times(door.config),
        )
        self._state = StateWatch(door.config, self._inbox.put)
        self._signals, self._systemd = LightAndBuzzer(pins), Notifier()
        self._scanner: Supervisor | None = None
        self._scan_sent: int | None = None
        self._bundle: BundleInUse | None = None
        self._panel: PanelReader | None = None
        self._started, self._ready = time.monotonic(), False

    def run(
        self,
        on_event: Callable[[Event], None],
        open_doorway: DoorwayFactory | None,
        stopping: Callable[[], bool],
    ) -> None:
        """Returns, locked, when told to stop or when the files camera has no visitor left."""
        post, config = self._inbox.put, self._config
        with ExitStack() as undo:
            self._output = EventOutput(config, on_event, lambda *fault: post(Health(*fault)))
            undo.callback(self._flush, stopping)
            self._reporter = Reporter(self._output, self._clock)
            self._jobs = ScannerJobs(self._reporter, self._signals.cues)
            self._begin()
            if not self._door.config_broken:
                self._scanner = Supervisor(config, open_doorway, self._from_scanner)
                undo.callback(self._scanner.close)
            server = RequestServer(
                config, self._from_command, lambda fault: post(Health("commands", fault))
            )
            undo.callback(server.close)
            stop_watching = threading.Event()
            watches = [self._clock.watch, self._state.watch]
            if self._files and config.camera.keep_running:
                watches.append(self._files.watch)
            for watch in watches:
                threading.Thread(target=watch, args=[stop_watching], daemon=True).start()
            undo.callback(stop_watching.set)
            undo.callback(self._end)
            if config.is_reader:
                from edge_iris.door.hardware.panel.reader import PanelReader

                self._panel = PanelReader(config, post)
                undo.callback(self._close_panel, self._panel)
                self._panel.set_tamper(self._door.tampered)
            if self._scanner is None:
                self._announce_ready()
            while not stopping() and not self._finished():
                self._tick()

    def _from_scanner(self, message: FromScanner) -> None:
        if isinstance(message, BundleInUse):
            self._state.look()  # A bundle's lockdown must reach the tick before its people do.
        self._inbox.put(message)

    def _from_command(self, call: Call) -> None:
        self._inbox.put(call)
        if isinstance(call.request, LockRequest) and self._config.open_hours.spans:
            # This runs on the command's thread, so it delays the reply but not the lock.
            save_lock_time(self._config, self._clock.trusted_time())

    def _finished(self) -> bool:
        no_files_left = self._files is not None and self._files.first is None
        idle = no_files_left and self._ready and not self._door.busy
        return idle and not self._config.camera.keep_running

    def _begin(self) -> None:
        inputs, lockdown = self._inputs.settled, self._state.lockdown_at_start
        self._door = replace(self._door, locked_at=read_lock_time(self._config, time.monotonic()))
        self._door, actions = policy.start(self._door, inputs, lockdown, self._now())
        self._carry_out(actions)
        for part, fault in self._first_faults.items():
            self._reporter.health(part, fault)
        self._reporter.report(Kind.CLOCK, describe(self._clock.trust))
        for button in (Input.EXIT_BUTTON, Input.KEYPAD):
            if self._inputs.settled.get(button):
                self._reporter.health(
                    button, "It is pressed at start: stuck, or its level is wrong."
                )

    def _close_panel(self, panel: "PanelReader") -> None:
        panel.close()
        while self._door.read and not self._inbox.empty():
            if isinstance(message := self._inbox.get(), ReadSettled):
                self._step(message)

    def _end(self) -> None:
        self._pins.close()
        if not self._door.locked:
            self._reporter.report(Kind.LOCKED, "the daemon is stopping")
        self._systemd.stopping()
        self._reporter.report(Kind.STOPPED)

    def _flush(self, stopping: Callable[[], bool]) -> None:
        # A run over files is a measurement, so it waits for even a slow reader to get every event.
        while not self._output.close(FLUSH_SECONDS) and self._finished() and not stopping():
            pass

    def _tick(self) -> None:
        message = self._next_message()
        now = time.monotonic()
        for name, active in self._inputs.changes(self._pins.read(), now):
            self._reporter.health(name, None)
            self._step(InputChanged(name, active))
            if name is Input.TAMPER and self._panel:
                self._panel.set_tamper(active)
        if message is not None:
            self._receive(message)
        self._step(Tick())
        self._send_scan()
        self._reporter.health("recognition", OVERDUE if self._door.overdue else None)
        self._signals.show(time.monotonic())
        self._systemd.alive(now)

    def _next_message(self) -> Message | None:
        """Takes one message a tick, so that a flood cannot keep the timers and inputs waiting."""
        if self._files and self._output.behind:
            time.sleep(TICK_SECONDS)  # Files can wait for a slow reader, so no event is lost.
            return None
        try:
            return self._inbox.get(timeout=TICK_SECONDS)
        except Empty:
            return None

    def _now(self) -> Moment:
        return Moment(time.monotonic(), self._clock.trusted_time())

    def _step(self, policy_input: PolicyInput) -> None:
        self._door, actions = policy.step(self._door, policy_input, self._now())
        self._carry_out(actions)

    def _carry_out(self, actions: list[Action]) -> None:
        for action in actions:
            match action:
                case SetLock(unlocked):
                    self._pins.write(Output.LOCK, unlocked)
                case SetAlarm(on):
                    self._pins.write(Output.ALARM, on)
                case Show(cue):
                    self._signals.cues.play(cue, time.monotonic())
                case StartScan():
                    self._send_scan()
                case SaveLockTime(unix):
                    saving = self._config, unix
                    threading.Thread(target=save_lock_time, args=saving, daemon=True).start()
                case SendRead(card, expires) if self._panel:
                    self._panel.send(card, expires)
                case WithdrawRead(why) if self._panel:
                    self._panel.withdraw(why)
                case ReportEvent(event, reason, person, ends_attempt):
                    image = self._files.leave() if self._files and ends_attempt else None
                    name, person_id = (person.name, person.id) if person else (None, None)
                    self._reporter.report(event, reason, name, image, person_id)

    def _send_scan(self) -> None:
        """With the files camera, a scan that the policy has asked for waits until a file comes."""
        scan, file = self._door.scan, self._files and self._files.first
        if scan is None or scan == self._scan_sent:
            return
        if self._scanner and (file or not self._files):
            self._scan_sent = scan
            self._scanner.send(Scan(scan, os.fsencode(file) if file else None))

    def _receive(self, message: Message) -> None:
        match message:
            case Recognised() | Rejected() | Nobody():
                self._reporter.health("scanner", None)
                self._reporter.health("camera", None)
                self._step(message)
            case Ready():
                self._announce_ready()
                self._step(message)
            case Lost(part=part, reason=reason):
                self._reporter.health(part, reason)
                self._announce_ready()
                if self._files and self._scan_sent and self._door.scan == self._scan_sent:
                    self._carry_out([ReportEvent(Kind.DENIED, f"cut off: {reason}", None, True)])
                self._step(message)
                self._jobs.end(Reply(reason, ok=False))
            case BundleInUse() if message != self._bundle:
                self._bundle = message
                self._reporter.health("bundle", None)
                people = f"{message.people} {'person' if message.people == 1 else 'people'}"
                self._reporter.report(Kind.BUNDLE, f"serial {message.serial}, {people}")
                self._step(CalendarChanged(message.calendar, message.serial))
            case BundleUnusable(reason=reason):
                self._bundle = None
                self._reporter.health("bundle", reason)
                self._step(CalendarChanged(None))
            case LivenessHealth(fault):
                self._reporter.health("liveness", fault)
            case Lockdown() | BundleChanged() | ReadSettled():
                self._step(message)
            case PanelLink(fault):
                self._reporter.health("panel", fault)
                self._step(message)
            case PanelSignal() if self._signals.obey(message, time.monotonic()) and message.words:
                self._reporter.report(Kind.GUIDANCE, f"panel: {message.words}")
            case Guidance(cue=cue) if self._door.scan is not None or self._jobs.current:
                if self._signals.cues.play(cue, time.monotonic()):
                    self._reporter.report(Kind.GUIDANCE, cue.value)
            case Note() | Glimpse() if self._scanner:
                self._jobs.pass_on(message, self._scanner)
            case Reply():
                self._jobs.end(message)
                self._step(Ready())
            case Call() if reply := self._answer(message):
                message.answers.put(reply)
            case Health(part, fault):
                self._reporter.health(part, fault)
            case ReportEvent():
                self._carry_out([message])

    def _answer(self, call: Call) -> Reply | None:
        """Returns None for what is answered later: a job, or the events."""
        if time.monotonic() > call.expires:
            return Reply("The daemon was too busy to act in time. Try again.", ok=False)
        match call.request:
            case UnlockRequest() | LockRequest() if self._config.is_reader:
                return Reply("This door is a panel's reader. The panel has the lock.", ok=False)
            case UnlockRequest() | LockRequest():
                self._step(call.request)
                if isinstance(call.request, UnlockRequest) and policy.closed_to_all(self._door):
                    return Reply(self._why_closed(), ok=False)
            case AnnounceRequest(cue=cue, event=event, reason=reason):
                self._signals.cues.play(cue, time.monotonic())
                if event:
                    self._reporter.report(event, reason)
            case EventsRequest():
                self._reporter.followers.append(call)
                return None
            case StatusRequest():
                pass
            case _ if self._scanner is None:
                return Reply(self._reporter.faults["config"], ok=False)
            case _ if refusal := self._jobs.refusal(self._door.scanner_ready):
                return Reply(refusal, ok=False)
            case job:
                self._jobs.current = call
                self._step(ScannerLent())
                self._scanner.send(job)
                return None
        return Reply(result=self._status())

    def _why_closed(self) -> str:
        if not self._door.lockdown:
            return self._reporter.faults["config"]
        where = "by the site" if self._door.lockdown.from_site else "at the door itself"
        return f"The door is in lockdown, set {where}. Lift that first."

    def _announce_ready(self) -> None:
        """A door without a camera is ready too: its exit button works, and its log says why."""
        if not self._ready:
            self._ready = True
            self._reporter.report(Kind.READY)
            self._systemd.ready()

    def _status(self) -> DaemonStatus:
        return status_of(
            self._door,
            self._now(),
            inputs=self._inputs.settled,
            scanner_at_job=self._jobs.current is not None,
            scanner_pid=self._scanner.pid if self._scanner else None,
            bundle=self._bundle,
            trust=self._clock.trust,
            faults=self._reporter.faults,
            started=self._started,
        )
