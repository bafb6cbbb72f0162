"""What every view does: read its request, and answer with a page or a notice."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar, cast
from urllib.parse import urlsplit, urlunsplit

from flask import current_app, g, redirect, request, send_file, url_for
from werkzeug import Response

from edge_iris.desk.session import Desk, Download, Notice, Session
from edge_iris.errors import EdgeIrisError, Remedy
from edge_iris.site.access.rule_edits import RuleEdit
from edge_iris.site.access.rule_summary import Caveat
from edge_iris.site.access.schedules import parse_day
from edge_iris.site.site import Site

_MOST_PAGES = 10**9  # So that an offset fits an SQL integer.
T = TypeVar("T")


def desk() -> Desk:
    return cast(Desk, current_app.extensions["desk"])


def session() -> Session:
    return cast(Session, g.session)


def site() -> Site:
    return session().site


def cookie_name() -> str:
    # Browsers share cookies between ports, so two desks would lock each other out.
    name = f"edge-iris-{request.environ['SERVER_PORT']}"
    return f"__Host-{name}" if desk().team else name  # No other host can set one with this prefix.


def set_cookie(response: Response, name: str, value: str, seconds: int | None = None) -> None:
    """Without `seconds`, it lasts until the browser closes. With 0, it is deleted."""
    response.set_cookie(name, value, seconds, secure=desk().team, httponly=True, samesite="Strict")


def browser_token() -> str:
    return request.cookies.get(cookie_name(), "")


def in_background() -> bool:
    """Whether a page is bringing itself up to date, with nobody behind the request."""
    return request.headers.get("X-Requested-With") == "live"


def field(name: str) -> str:
    return request.values.get(name, "").strip()


def day_field(name: str) -> date | None:
    return parse_day(text) if (text := field(name)) else None


def rule_edit_fields() -> RuleEdit:
    """The form shows every limit, so an empty field lifts one."""
    return RuleEdit(_end_fields("from"), _end_fields("until"), field("hours"), bool(field("own")))


def _end_fields(name: str) -> str:
    day, time = field(name), field(f"{name}-time")
    if time and not day:
        raise EdgeIrisError(f"The time {time} needs a day beside it. For no limit, clear both.")
    return f"{day} {time}".strip()


def path_field(name: str) -> Path:
    """A path on this computer. Explorer's "Copy as path" puts quotation marks around it."""
    text = field(name).strip('"')
    if not text or "\0" in text:
        raise EdgeIrisError("Type a path on this computer.")
    try:
        return desk().path.parent / Path(text).expanduser()
    except RuntimeError:
        raise EdgeIrisError(f"There is no home folder for {text}.") from None


def require_folder(path: Path) -> None:
    """If the desk made the folder, a slip or a missing stick would look like success."""
    if not path.is_dir():
        raise EdgeIrisError(f"There is no folder at {path}. Check it, and that the stick is in.")


def _typed_twice(what: str) -> str:
    """A new passphrase or password, which the form asks for twice."""
    if request.form["new"] != request.form["again"]:
        raise EdgeIrisError(f"The two {what}s differ.")
    return request.form["new"]


def new_passphrase() -> str:
    return _typed_twice("passphrase")


def new_password() -> str:
    return _typed_twice("password")


def uploads() -> list[tuple[str, bytes]]:
    """Each file with its path in the chosen folder. The paths are only ever read as labels."""
    files = [
        (file.filename, file.read()) for file in request.files.getlist("files") if file.filename
    ]
    if not files:
        raise EdgeIrisError("Choose a file first.")
    return sorted(files, key=lambda file: file[0])


def notify(text: str, tone: str = "good", remedy: Remedy | None = None) -> None:
    session().catch_up()  # Else news of an erasure would go with what it has outdated.
    session().notices.append(Notice(text, tone, remedy=remedy))


def keep_out(*people: int) -> None:
    """Have the report name the doors that may still admit these, even if they lose nothing now."""
    g.effect.kept_out.update(people)


def offer(text: str, name: str, data: bytes) -> None:
    """Have the next page say `text` and save the file."""
    session().catch_up()
    session().held.download = download = Download(name, data)
    session().notices.append(Notice(text, download=download))


def csv_file(name: str, text: str) -> Response:
    # Without the byte order mark at the start, Excel misreads every accent.
    return send_file(io.BytesIO(text.encode("utf-8-sig")), "text/csv", True, name)


def go(endpoint: str, **values: int | str) -> Response:
    return redirect(url_for(endpoint, **values), 303)  # type: ignore[arg-type]


def back(text: str = "") -> Response:
    """Return to the page that held the form, saying `text`."""
    if text:
        notify(text)
    page = urlsplit(request.referrer or "")
    return redirect(urlunsplit(("", "", "/" + page.path.lstrip("/\\"), page.query, "")), 303)


def back_with_caveats(text: str, caveats: Iterable[Caveat]) -> Response:
    response = back(text)
    for caveat in caveats:
        notify(caveat.text, "warn", caveat.remedy)
    return response


@dataclass(slots=True)
class Pager:
    """The page of a long list that the request asks for."""

    size: int = 50
    total: int = 0

    @property
    def number(self) -> int:
        asked = min(max(1, request.args.get("page", 1, int)), _MOST_PAGES)
        return min(asked, self.last) if self.total else asked

    @property
    def last(self) -> int:
        return math.ceil(self.total / self.size)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def fetch(self, read: Callable[[int, int], tuple[list[T], int]]) -> list[T]:
        """`read` takes a limit and an offset, and gives those items and how many there are in all.

        A page past the end shows the last one.
        """
        offset = self.offset
        items, self.total = read(self.size, offset)
        return items if self.offset == offset else read(self.size, self.offset)[0]

    def cut(self, items: Sequence[T]) -> Sequence[T]:
        self.total = len(items)
        return items[self.offset : self.offset + self.size]
