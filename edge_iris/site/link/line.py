"""The site's conversation with one door: one question at a time, asked until it is answered."""

import math
import secrets
import threading
import time

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import Nudge, Order, Query, Response, SealedResponse
from edge_iris.protocol.link.envelope import Envelope, Topics
from edge_iris.protocol.link.mqtt import Connection
from edge_iris.protocol.messages import Capture
from edge_iris.protocol.sealing import MAX_SEALED_BYTES, SealError, capture_id
from edge_iris.site.doors import inbox
from edge_iris.site.doors.collect import Collected, collect, note_key_needed
from edge_iris.site.doors.copies import foreign_rosters
from edge_iris.site.doors.opening import HandedOverError, opener
from edge_iris.site.link.last_seen import record_state
from edge_iris.site.logs.intake import log_mark
from edge_iris.site.site import Site

HEARTBEAT_SECONDS = 10.0
SILENT_SECONDS = 5.0  # A door that leaves a question unanswered for this long is not online.

_FIRST_ANSWER_SECONDS = 3.0
_TOKEN_SECONDS = 20.0  # A broker can hold an answer back for no longer than this.
_REPEAT_SECONDS = 2.0
_NUDGED_REPEAT_SECONDS = 0.25


class DoorLine:
    """`hear` runs on the network's threads; `question` and `take_answer` on the session's.

    `heard_at` is when the question behind `answer` was first asked, by the monotonic clock. If the
    site cannot open or store an answer, `answer` is None and `trouble` says why.
    """

    def __init__(self, site: Site, door: str) -> None:
        self._site, self.door = site, door
        key = site.door_key(door)
        self.topics, self.envelope = Topics(key.key_id), Envelope(key)
        self.answer: Response | None = None
        self.heard_at = -math.inf
        self.via: Connection | None = None
        self.trouble = self._spoilt = ""
        self.order: Order | None = None
        self.ordering = threading.Lock()
        self.nudged, self.has_more = True, False
        self._ask_again = False
        self._roster_asked = self._roster_had = 0  # Serials of another copy's bundles.
        self._mark, self._has = log_mark(site, site.door(door)), frozenset[bytes]()
        self._capture: tuple[bytes, bytearray] | None = None
        self._given_up: set[bytes] = set()
        self._token, self._arrived = b"", list[tuple[Connection, bytes]]()
        self._made_at = self._sent_at = -math.inf
        self._unanswered_since: float | None = None

    @property
    def online(self) -> bool:
        return bool(self.via and self.via.connected) and self.silent_for < SILENT_SECONDS

    @property
    def may_answer(self) -> bool:
        """Whether a command should still wait for the door's answer."""
        return self.online or self.silent_for < _FIRST_ANSWER_SECONDS

    @property
    def awaits_roster(self) -> bool:
        """Whether the door has yet to be asked whom another copy's bundle admits."""
        with self._site.reading():
            door = self._site.door(self.door)
            asked = door.foreign_serial in (0, self._roster_had)
            return not asked and door.id not in foreign_rosters(self._site)

    @property
    def silent_for(self) -> float:
        since = self._unanswered_since
        return 0.0 if since is None or self._arrived else time.monotonic() - since

    def reconnected(self, connection: Connection) -> None:
        """Starts the wait afresh, since the door could not answer while the broker was away."""
        if self.via is connection:
            self.via = None
        if self._unanswered_since is not None and not self.online:
            self._unanswered_since = time.monotonic()
        self.nudged = True

    def hear(self, connection: Connection, payload: bytes) -> None:
        match self.envelope.unwrap(self.topics.to_site, payload, Nudge | SealedResponse):
            case Nudge():
                self.nudged = True
            case SealedResponse(token, sealed) if token == self._token and not self._arrived:
                if time.monotonic() - self._made_at < _TOKEN_SECONDS:
                    self._arrived.append((connection, sealed))

    def question(self) -> bytes | None:
        """What to publish, if it is time to ask."""
        now, waiting = time.monotonic(), self._unanswered_since is not None
        if waiting:
            pause = _NUDGED_REPEAT_SECONDS if self.nudged else _REPEAT_SECONDS
        else:
            pause = 0 if self.nudged or self._ask_again else HEARTBEAT_SECONDS
        if self._arrived or now - self._sent_at < pause:
            return None
        if not waiting or now - self._made_at > _TOKEN_SECONDS - SILENT_SECONDS:
            self._token, self._made_at = secrets.token_bytes(16), now
        if not waiting:
            self._unanswered_since = now
        # The door may have answered before its news came, so a repeated question is asked again.
        self._ask_again, self.nudged = waiting and (self._ask_again or self.nudged), False
        self._sent_at = now
        piece = (self._capture[0], len(self._capture[1])) if self._capture else None
        door, wanted = self._site.door(self.door), self.awaits_roster
        if not waiting:
            self._roster_asked = door.foreign_serial
        question = Query(self._token, door.serial, self._mark, self._has, piece, self.order, wanted)
        return self.envelope.wrap(self.topics.questions, question)

    def take_answer(self) -> tuple[Collected, int] | None:
        """Stores what has come, if anything has. Returns what was new, and how many captures."""
        if not self._arrived:
            return None
        connection, sealed = self._arrived[0]
        collected, captures = Collected(), 0
        try:
            with self._site.reading():
                opened = opener(self._site)(sealed, f'The answer of "{self.door}"')
            answer = opened.message
            if not isinstance(answer, Response) or answer.token != self._token:
                raise EdgeIrisError(f'"{self.door}" gave an answer to another question.')
            name = f'A file from "{self.door}"'
            collected = collect(self._site, [(name, file) for file in answer.files], live=True)
            captures = self._take_piece(answer)
            record_state(self._site, self.door, answer.state)
            self._roster_had = self._roster_asked
            self._ask_again |= self.awaits_roster
            self.has_more = answer.log != self._mark or self._capture is not None
            self._mark = answer.log
            self._has = answer.reports
            troubles = answer.trouble, self._spoilt, *map(str, collected.refused)
            self.trouble = " ".join(filter(None, troubles))
            self.answer = answer
        except (EdgeIrisError, OSError) as error:
            self.trouble, self.has_more, self.answer = str(error), False, None
            if isinstance(error, HandedOverError):
                note_key_needed(self._site, self.door)
        self._ask_again |= self.has_more
        self.via, self.heard_at = connection, self._made_at
        self._token, self._unanswered_since = b"", None
        self._arrived.clear()
        return collected, captures

    def _take_piece(self, answer: Response) -> int:
        """Adds to the capture under way, or begins the next. Returns 1 if that completes one."""
        stored = 0
        if self._capture:
            (name, data), self._capture = self._capture, None
            data += answer.piece
            if answer.piece and len(data) < answer.captures.get(name, 0):
                self._capture = name, data
                return 0
            self._given_up.add(name)
            if capture_id(whole := bytes(data)) == name:
                stored = self._store(whole)
        self._given_up &= answer.captures.keys()
        for name, size in answer.captures.items():
            fits = size <= MAX_SEALED_BYTES and name not in self._given_up
            if fits and inbox.lacks(self._site, name):
                self._capture = name, bytearray()
                break
        return stored

    def _store(self, data: bytes) -> int:
        try:
            with self._site.reading():
                opened = opener(self._site)(data, "A capture at this door")
        except SealError as error:
            self._spoilt = str(error)
            return 0
        return int(isinstance(opened.message, Capture) and inbox.put(self._site, data))
