"""Whether the desk is unlocked, for which browser, and what it holds in memory meanwhile."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from edge_iris.enrollment.outcomes import Enrolment
from edge_iris.errors import Remedy
from edge_iris.site.roster.changes import Preview
from edge_iris.site.roster.entries import Roster
from edge_iris.site.roster.questions import Answers, Question
from edge_iris.site.site import Site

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
class Held:
    """Work in hand. It holds eyes and names, so it is never written anywhere."""

    enrolment: Enrolment | None = None
    enrolment_id: str = ""
    captures: list[tuple[str, bytes]] = field(default_factory=list)
    roster: PendingRoster | None = None
    download: Download | None = None


@dataclass(slots=True)
class Session:
    site: Site
    last_active: float
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    held: Held = field(default_factory=Held)
    notices: list[Notice] = field(default_factory=list)
    progress: tuple[int, int] = (0, 0)
    requests: int = 0

    def report(self, done: int, total: int) -> None:
        self.progress = done, total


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
            self._session = Session(site, self._clock())
            threading.Thread(target=self._watch, args=[self._session.token], daemon=True).start()
            return self._session

    def lock(self) -> None:
        """Forget the site's keys: at once, or when the last request that uses them ends."""
        with self._mutex:
            session, self._session = self._session, None
            if session and not session.requests:
                session.site.close()

    def find(self, token: str) -> Session | None:
        """The session of the browser that holds `token`. Asking does not count as activity."""
        with self._mutex:
            session = self._session
            if session is None:
                return None
            idle = abs(self._clock() - session.last_active) >= self.idle_seconds
            if idle and not session.requests:
                self.lock()
                return None
            return (
                session if secrets.compare_digest(token.encode(), session.token.encode()) else None
            )

    def enter(self, token: str) -> Session | None:
        """Begin a request. The desk is not idle until `leave`."""
        with self._mutex:
            if session := self.find(token):
                session.requests += 1
            return session

    def leave(self, session: Session) -> None:
        with self._mutex:
            session.requests -= 1
            session.last_active = self._clock()
            if session is not self._session and not session.requests:
                session.site.close()

    def _watch(self, token: str) -> None:
        # Locks on time even when the browser has been closed.
        while self.find(token):
            time.sleep(_WATCH_SECONDS)
