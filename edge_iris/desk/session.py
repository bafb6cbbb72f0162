"""Whether the desk is unlocked, for which browser, and what it holds in memory meanwhile."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from edge_iris.desk.feed import Feed
from edge_iris.enrollment.outcomes import Enrolment
from edge_iris.errors import EdgeIrisError, Remedy
from edge_iris.site.link.syncer import Syncer
from edge_iris.site.roster.changes import Preview
from edge_iris.site.roster.entries import Roster
from edge_iris.site.roster.questions import Answers, Question
from edge_iris.site.site import Site
from edge_iris.vision.tracking.guided_capture import GuidedCapture

_WATCH_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    data: bytes = field(repr=False)
    id: str = field(default_factory=secrets.token_urlsafe)


@dataclass(frozen=True, slots=True)
class Notice:
    """Shown once, on the next page. `tone` is "good", "warn" or "bad"."""

    text: str
    tone: str = "good"
    download: Download | None = None
    remedy: Remedy | None = None


@dataclass(frozen=True, slots=True)
class PendingRoster:
    """A roster on its way in: waiting for an answer, or for its preview to be accepted."""

    name: str
    data: bytes = field(repr=False)
    answers: Answers
    question: Question | None = None
    roster: Roster | None = None
    preview: Preview | None = None


@dataclass(slots=True)
class RemoteCapture:
    """One that the desk has asked a door for."""

    door: str
    person: str
    guidance: str = ""
    failure: str = ""
    over: bool = False


@dataclass(slots=True)
class Held:
    """Work in hand. It holds eyes and names, so it is never written anywhere."""

    enrolment: Enrolment | None = None
    enrolment_id: str = ""
    captures: list[tuple[str, bytes]] = field(default_factory=list)
    sitting: tuple[Feed, GuidedCapture] | None = None
    capturing: RemoteCapture | None = None
    roster: PendingRoster | None = None
    download: Download | None = None


@dataclass(slots=True)
class Session:
    site: Site
    syncer: Syncer
    last_active: float
    workers: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    held: Held = field(default_factory=Held)
    notices: list[Notice] = field(default_factory=list)
    progress: tuple[int, int] = (0, 0)
    requests: int = 0
    active_requests: int = 0  # Those that somebody is waiting for.
    era: str = ""

    def catch_up(self) -> None:
        """Drop all that is held if any program has erased someone or changed the passphrase.

        Either begins a new `era`, by which open pages know that they must clear.
        """
        with self.site.reading():  # Also keeps two threads from doing this at once.
            era = f"{self.site.erasures}-{self.site.lock.salt[:8].hex()}"
            if self.era and era != self.era:
                self.held, self.notices = Held(), []
            self.era = era

    def report(self, done: int, total: int) -> None:
        self.progress = done, total

    def close(self) -> None:
        self.syncer.close()  # Which also ends what the workers wait for.
        self.workers.shutdown()
        self.site.close()


class Desk:
    """One site, unlocked for at most one browser.

    The clock is the wall's, since a monotonic one stands still while a laptop sleeps.
    """

    def __init__(
        self, path: Path, idle_seconds: float, clock: Callable[[], float] = time.time
    ) -> None:
        self.path = path.absolute()
        self.idle_seconds = idle_seconds
        self._clock = clock
        self._mutex = threading.RLock()
        self._session: Session | None = None

    def unlock(self, site: Site) -> Session:
        with self._mutex:
            self.lock()
            self.path = site.path
            self._session = Session(site, Syncer(site), self._clock())
            threading.Thread(target=self._watch, args=[self._session.token], daemon=True).start()
            return self._session

    def lock(self) -> None:
        """Forget the site's keys: at once, or when the last request that uses them ends."""
        with self._mutex:
            session, self._session = self._session, None
            if session and not session.requests:
                session.close()

    def find(self, token: str) -> Session | None:
        """The session of the browser that holds `token`. Asking does not count as activity."""
        with self._mutex:
            session = self._session
            if session is None:
                return None
            idle = abs(self._clock() - session.last_active) >= self.idle_seconds
            if idle and not session.active_requests:
                self.lock()
                return None
            return (
                session if secrets.compare_digest(token.encode(), session.token.encode()) else None
            )

    def enter(self, token: str, *, active: bool = True) -> Session | None:
        """Begin a request. If it is `active`, the desk is not idle until `leave`."""
        with self._mutex:
            if session := self.find(token):
                session.requests += 1
                session.active_requests += active
            return session

    def leave(self, session: Session, *, active: bool = True) -> None:
        with self._mutex:
            session.requests -= 1
            if active:
                session.active_requests -= 1
                session.last_active = self._clock()
            if session is not self._session and not session.requests:
                session.close()

    def keep_current(self, session: Session) -> bool:
        """Act on what other programs have done to the site. False if that has locked the desk."""
        if not session.site.passphrase_changed_elsewhere:
            session.catch_up()
            return True
        with self._mutex:
            if session is self._session:
                self.lock()
        return False

    def _watch(self, token: str) -> None:
        # Locks and forgets on time even when the browser has been closed.
        while True:
            time.sleep(_WATCH_SECONDS)
            if not (session := self.enter(token, active=False)):
                return
            try:
                with suppress(EdgeIrisError):  # The next request says what is wrong with the site.
                    self.keep_current(session)
            finally:
                self.leave(session, active=False)
