"""`log --follow`: entries as they come, and on standard error how each door stands."""

import threading
from contextlib import suppress
from datetime import date

from edge_iris.cli.terminal import print_json, say, warn
from edge_iris.errors import EdgeIrisError
from edge_iris.site.doors.broker import require_link
from edge_iris.site.logs.reading import AuditEntry, LogFollower, audit_log
from edge_iris.site.site import Site

_ENTRIES_FIRST = 10
_LOOK_SECONDS = 0.25  # Another program may be the one that takes an entry in.


def cells_of(entry: AuditEntry) -> tuple[str, ...]:
    time = f"{entry.time:%Y-%m-%d %H:%M:%S}{'' if entry.clock_trusted else '?'}"
    return time, entry.door, entry.event, entry.label or "", entry.reason_with_repeats


def follow_log(
    site: Site,
    person: str | None,
    door: str | None,
    events: list[str],
    since: date | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Oldest first, until Ctrl-C."""
    from edge_iris.site.link.session import SiteLink
    from edge_iris.site.link.words import expiry_warning, presence_words

    require_link(site)
    if limit is None and not since:
        limit = _ENTRIES_FIRST
    with site.reading():
        follower = LogFollower(site, person=person, door=door, events=events)
        entries = audit_log(
            site, person=person, door=door, events=events, since=since, limit=limit or None
        )[0][::-1]
    woken, told = threading.Event(), dict[str, str]()
    with suppress(KeyboardInterrupt), SiteLink(site, lambda _: woken.set()) as link:
        while True:
            for entry in entries:
                if as_json:
                    print_json(entry)
                else:
                    say("  ".join(filter(None, cells_of(entry))), "red" * (entry.event == "alarm"))
            woken.wait(_LOOK_SECONDS)
            woken.clear()
            entries = follower.news()
            lines = {"": link.problem or expiry_warning(link)}
            for name in [door] if door else [each.name for each in site.doors()]:
                with suppress(EdgeIrisError):  # It has been removed.
                    lines[name] = f'"{name}": {presence_words(link.presence(name))}'
            for name, line in lines.items():
                if line and line != told.get(name):
                    warn(line)
            told = lines
