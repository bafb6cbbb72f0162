"""The reader's thread: it keeps the line open, hands over reads and tamper, and reports faults."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import osdp
from osdp import StatusReportType, commands, events

from edge_iris.door.config import Config
from edge_iris.door.config_file import panel_port
from edge_iris.door.hardware.panel import signals
from edge_iris.door.hardware.panel.diagnosis import Diagnosis
from edge_iris.door.hardware.panel.key import read_panel_key
from edge_iris.door.hardware.panel.line import PanelLine
from edge_iris.door.hardware.panel.messages import (
    NOT_TAKEN,
    UNCONFIRMED,
    PanelLink,
    PanelMessage,
    ReadSettled,
)
from edge_iris.door.hardware.panel.session import Handover, PanelSession
from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import CARD_BITS, Card

RETRY_SECONDS = 0.5
_IDLE_SECONDS = 0.02


@dataclass(slots=True)
class _Read:
    card: Card
    expires: float
    why_dropped: str = NOT_TAKEN


class PanelReader:
    """`send`, `withdraw` and `set_tamper` only leave word for the thread, and never wait."""

    def __init__(self, config: Config, on_message: Callable[[PanelMessage], None]) -> None:
        self._config, self._on_message = config, on_message
        self._read: _Read | None = None
        self._offered: _Read | bool | None = None  # A read, or the state of the tamper switch.
        self._tampered = self._tamper_unreported = self._panel_thinks_tampered = False
        self._link: PanelLink | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_serving, daemon=True)
        self._thread.start()

    def send(self, card: Card, expires: float) -> None:
        """Queues a card read. The one before must have been settled."""
        self._read = _Read(card, expires)

    def withdraw(self, why: str) -> None:
        if read := self._read:
            read.why_dropped, read.expires = why, 0

    def set_tamper(self, tampered: bool) -> None:
        self._tampered = tampered
        if tampered:  # A lid that is shut again before the panel has heard must still count.
            self._tamper_unreported = True

    def close(self) -> None:
        self.withdraw("the daemon is stopping")
        self._closed.set()
        self._thread.join(2 * RETRY_SECONDS)

    def _keep_serving(self) -> None:
        while not self._closed.is_set():
            try:
                self._serve()
                continue
            except EdgeIrisError as error:
                self._report(str(error))
            except Exception as error:
                self._report(f"The reader failed: {type(error).__name__}: {error}")
            retry_at = time.monotonic() + RETRY_SECONDS
            while time.monotonic() < retry_at and not self._closed.wait(_IDLE_SECONDS):
                self._drop_if_stale()
        self._drop_if_stale()

    def _serve(self) -> None:
        """Returns when the key file changes, or the door stops."""
        panel = self._config.panel
        stamp = file_stamp(panel.key_file)
        key = read_panel_key(panel.key_file) if panel.secure else None
        diagnosis, look_at = Diagnosis(panel, time.monotonic()), 0.0
        with closing(PanelLine(panel_port(self._config), panel.baud)) as line:
            session = PanelSession(line, self._config, key, self._obey)
            try:
                while not self._closed.is_set():
                    session.wait()
                    now = time.monotonic()
                    if isinstance(self._offered, _Read) and now >= self._offered.expires:
                        self._take_back(session)
                    self._drop_if_stale()
                    self._offer(session)
                    for frame in session.refresh():
                        diagnosis.replied(frame, session.usable, now)
                    self._settle(session)
                    if now >= look_at:
                        look_at = now + RETRY_SECONDS
                        heard, line.bytes_heard = line.bytes_heard, 0
                        diagnosis.heard(heard > 0, session.whole_frames_heard() > 0, now)
                        if file_stamp(panel.key_file) != stamp:
                            return
                    if (fault := diagnosis.fault(now)) or diagnosis.has_worked:
                        self._report(fault)
            finally:
                self._take_back(session)
                session.close()

    def _offer(self, session: PanelSession) -> None:
        if not session.usable:
            # A panel that reconnects may have forgotten the tamper.
            self._tamper_unreported |= self._tampered
        elif self._offered is not None:
            pass
        elif self._tamper_unreported or (self._panel_thinks_tampered and not self._tampered):
            self._offered = tampered = self._tamper_unreported
            session.offer(events.Status(type=StatusReportType.Local, report=bytes([tampered, 0])))
        elif read := self._read:
            self._offered = read
            session.offer(events.CardRead(data=read.card.wiegand(), bits=CARD_BITS))

    def _settle(self, session: PanelSession) -> None:
        if session.handover not in (Handover.TAKEN, Handover.LOST):
            return
        taken, offered = session.handover is Handover.TAKEN, self._offered
        session.handover = self._offered = None
        if isinstance(offered, _Read):
            self._end_read(None if taken else UNCONFIRMED)
        elif offered:
            self._panel_thinks_tampered, self._tamper_unreported = True, not taken
        elif taken:
            self._panel_thinks_tampered = False

    def _take_back(self, session: PanelSession) -> None:
        offered, self._offered = self._offered, None
        if session.withdraw() and isinstance(offered, _Read):
            self._end_read(UNCONFIRMED)

    def _drop_if_stale(self) -> None:
        read = self._read
        if read and read is not self._offered and time.monotonic() >= read.expires:
            self._end_read(read.why_dropped)

    def _end_read(self, failure: str | None) -> None:
        self._read = None
        self._on_message(ReadSettled(failure))

    def _obey(self, command: osdp.Command) -> osdp.Command | None:
        match command:
            case commands.LED():
                news = signals.light_signals(command)
            case commands.Buzzer():
                news = signals.buzzer_signals(command)
            case commands.Status(type=kind):
                local = kind == StatusReportType.Local
                return commands.Status(type=kind, report=bytes([self._tampered, 0]) * local)
            case _:  # This refuses a new key or address too, as the daemon cannot save them.
                raise osdp.NakError(osdp.NakCode.Record)
        for signal in news:
            self._on_message(signal)
        return None

    def _report(self, fault: str | None) -> None:
        if (link := PanelLink(fault)) != self._link:
            self._link = link
            self._on_message(link)
            for signal in signals.ALL_OFF if fault else ():
                self._on_message(signal)
