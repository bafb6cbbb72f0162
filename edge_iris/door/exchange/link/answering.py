"""What a door has for its site. The link stores none of it, so a kill loses nothing."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge_iris.door.config import Config
from edge_iris.door.exchange.outgoing import log_news, waiting_captures
from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import LogMark, Query
from edge_iris.protocol.link.envelope import PART_BYTES
from edge_iris.protocol.sealing import SealError, capture_id, read_sealed

_CAPTURES_LISTED = 1000


@dataclass(frozen=True, slots=True)
class Dispatch:
    """The part of an answer that comes from the door's files."""

    files: tuple[bytes, ...]
    reports: frozenset[bytes]
    log: LogMark
    captures: dict[bytes, int]
    piece: bytes
    trouble: str


class Dispatcher:
    """`reports` are the sealed receipt and config, made anew only when they would differ."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._captures: dict[Path, tuple[bytes, int]] = {}
        self.reports: tuple[bytes, ...] = ()

    def stamps(self) -> object:
        """Changes whenever there may be more to send."""
        config = self._config
        return file_stamp(config.log_file), file_stamp(config.captures_dir), self.reports

    def dispatch(self, question: Query) -> Dispatch:
        reports = {capture_id(report): report for report in self.reports}
        files = [report for name, report in reports.items() if name not in question.has]
        mark, trouble = question.log, ""
        try:
            if news := log_news(self._config, mark, PART_BYTES):
                files.append(news[0])
                mark = news[1]
        except EdgeIrisError as error:
            trouble = str(error)
        self._list_captures()
        sizes = dict(self._captures.values())
        return Dispatch(
            tuple(files), frozenset(reports), mark, sizes, self._piece(question), trouble
        )

    def _list_captures(self) -> None:
        known, self._captures = self._captures, {}
        for path in waiting_captures(self._config)[-_CAPTURES_LISTED:]:
            with suppress(OSError, SealError):  # A new bundle may just have deleted the capture.
                if path not in known:
                    data = read_sealed(path)
                    known[path] = capture_id(data), len(data)
                self._captures[path] = known[path]

    def _piece(self, question: Query) -> bytes:
        wanted, offset = question.piece or (None, 0)
        for path, (name, size) in self._captures.items():
            if name == wanted and 0 <= offset < size:
                with suppress(OSError), path.open("rb") as file:
                    file.seek(offset)
                    return file.read(PART_BYTES)
        return b""
