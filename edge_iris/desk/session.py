"""Who is at the desk, and what it holds in memory for each of them."""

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
from edge_iris.site.team.alerter import Alerter
from edge_iris.site.team.operators import Operator, find_operator
from edge_iris.vision.tracking.guided_capture import GuidedCapture

_WATCH_SECONDS = 1.0
_SESSIONS_AN_OPERATOR = 20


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


class OpenSite:
    """The site with its keys, and the work that goes on in the background while it is open."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.syncer = Syncer(site)
        self.alerter = Alerter(site, self.syncer)
        self.workers = ThreadPoolExecutor()
        self.users = 1  # The desk itself, and each request in progress.

    def close(self) -> None:
        self.alerter.close()
        self.syncer.close()  # This also ends what the workers are waiting for.
        self.workers.shutdown()
        self.site.close()


@dataclass(slots=True, eq=False)
class Session:
    """One browser. It has no `operator` if it unlocked the desk with the passphrase."""

    opened: OpenSite
    operator: Operator | None
    last_active: float
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    held: Held = field(default_factory=Held)
    notices: list[Notice] = field(default_factory=list)
    progress: tuple[int, int] = (0, 0)
    active_requests: int = 0  # Those that somebody is waiting for.
    era: str = ""

    @property
    def site(self) -> Site:
        return self.opened.site

    @property
    def syncer(self) -> Syncer:
        return self.opened.syncer

    @property
    def workers(self) -> ThreadPoolExecutor:
        return self.opened.workers

    def catch_up(self) -> None:
        """Drop all that is held if any program has erased someone or changed the passphrase.

        Either begins a new `era`, which tells open pages to clear themselves.
        """
        with self.site.reading():  # This also keeps two threads from doing it at once.
            era = f"{self.site.erasures}-{self.site.lock.salt[:8].hex()}"
            if self.era and era != self.era:
                self.held, self.notices = Held(), []
            self.era = era

    def report(self, done: int, total: int) -> None:
        self.progress = done, total


class Desk:
    """One site, and the browsers that may use it.

    On its own the desk has one session, and the site is open only while that lasts. For a `team`
    the site stays open, and each operator who signs in gets a session.

    Idleness goes by the wall clock, since a monotonic one stands still while a laptop sleeps.
    """

    def __init__(
        self,
        path: Path,
        idle_seconds: float,
        clock: Callable[[], float] = time.time,
        *,
        team: bool = False,
    ) -> None:
        self.path = path.absolute()
        self.idle_seconds = idle_seconds
        self.team = team
        self._clock = clock
        self._mutex = threading.RLock()
        self._opened: OpenSite | None = None
        self._sessions: dict[str, Session] = {}

    @property
    def site(self) -> Site | None:
        opened = self._opened
        return opened.site if opened else None

    def open(self, site: Site) -> None:
        with self._mutex:
            self.lock()
            self.path, self._opened = site.path.absolute(), OpenSite(site)
            threading.Thread(target=self._watch, args=[self._opened], daemon=True).start()

    def unlock(self, site: Site) -> Session:
        """Open the site for the one browser that gave its passphrase."""
        with self._mutex:
            self.open(site)
            return self.sign_in(None)

    def sign_in(self, operator: Operator | None) -> Session:
        with self._mutex:
            if self._opened is None:
                raise EdgeIrisError("The server is stopping.")
            theirs = [each for each in self._sessions.values() if each.operator == operator]
            if len(theirs) >= _SESSIONS_AN_OPERATOR:
                self.end(min(theirs, key=lambda each: each.last_active))
            session = Session(self._opened, operator, self._clock())
            self._sessions[session.token] = session
            return session

    def end(self, session: Session) -> None:
        with self._mutex:
            if self._sessions.pop(session.token, None) and not self.team:
                self.lock()

    def lock(self) -> None:
        """Forget the site's keys: at once, or when the last request that uses them ends."""
        with self._mutex:
            opened, self._opened, self._sessions = self._opened, None, {}
            if opened:
                self._release(opened)

    def find(self, token: str) -> Session | None:
        """The session of the browser that holds `token`. Asking does not count as activity."""
        with self._mutex:
            session = self._sessions.get(token)
            if session is None:
                return None
            idle = abs(self._clock() - session.last_active) >= self.idle_seconds
            if idle and not session.active_requests:
                self.end(session)
                return None
            return session

    def enter(self, token: str, *, active: bool = True) -> Session | None:
        """Begin a request. If it is `active`, the session is not idle until `leave`."""
        with self._mutex:
            if session := self.find(token):
                session.opened.users += 1
                session.active_requests += active
            return session

    def leave(self, session: Session, *, active: bool = True) -> None:
        with self._mutex:
            if active:
                session.active_requests -= 1
                session.last_active = self._clock()
            self._release(session.opened)

    def keep_current(self, session: Session) -> bool:
        """Act on what others have done to the site. Returns False if that has ended the session."""
        if self._lock_if_passphrase_changed(session.opened):
            return False
        operator = session.operator
        if operator and find_operator(session.site, operator.name) != operator:
            self.end(session)  # They were removed, or have a new password or role.
            return False
        session.catch_up()
        return True

    def _lock_if_passphrase_changed(self, opened: OpenSite) -> bool:
        if changed := opened.site.passphrase_changed_elsewhere:
            with self._mutex:
                if opened is self._opened:
                    self.lock()
        return changed

    def _release(self, opened: OpenSite) -> None:
        with self._mutex:
            opened.users -= 1
            if not opened.users:
                opened.close()

    def _watch(self, opened: OpenSite) -> None:
        """End sessions and forget what they hold on time, even if their browsers are closed."""
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._mutex:
                live = [session for token in [*self._sessions] if (session := self.find(token))]
                if opened is not self._opened:
                    return
                opened.users += 1
            try:
                with suppress(EdgeIrisError):  # The next request says what is wrong with the site.
                    self._lock_if_passphrase_changed(opened)
                    for session in live:
                        self.keep_current(session)
            finally:
                self._release(opened)
