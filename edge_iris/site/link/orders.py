"""Unlocking a door, and taking someone's eyes at it, from the PC."""

import time
from collections.abc import Callable

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import CHALLENGE_SECONDS, Order, OrderProgress
from edge_iris.protocol.names import clean_name
from edge_iris.site.doors import inbox
from edge_iris.site.doors.broker import require_link
from edge_iris.site.doors.copies import require_confirmed
from edge_iris.site.history import note_order
from edge_iris.site.link.line import SILENT_SECONDS, DoorLine
from edge_iris.site.link.session import SiteLink

_DONE_SECONDS = 660.0  # The daemon gives a job up before this.
_GONE_SECONDS = 2 * CHALLENGE_SECONDS  # By then the door would refuse the order.


def unlock_once(link: SiteLink, door: str, by: str) -> None:
    """Returns once the door has unlocked. It locks again as after any entry."""
    site = link.site
    record = site.door(door)
    if site.settings.locks(record):
        raise EdgeIrisError(f'"{record.name}" is in lockdown. Lift that first.')
    _give(link, record.name, by, None, lambda _: None)


def capture_at(
    link: SiteLink, door: str, person: str, by: str, on_note: Callable[[str], None]
) -> inbox.WaitingCapture:
    """Returns once the capture is in the site's inbox. `on_note` hears the door's guidance."""
    line = link.line(door)
    name = _give(link, line.door, by, clean_name(person), on_note).capture or b""
    link.wait_until(
        lambda: not inbox.lacks(link.site, name) or line.silent_for > _GONE_SECONDS, _DONE_SECONDS
    )
    for waiting in inbox.waiting(link.site):
        if waiting.id == name:
            return waiting
    raise EdgeIrisError(
        f'"{line.door}" took the capture, and keeps it until the next sync or stick brings it.'
    )


def _give(
    link: SiteLink, door: str, by: str, capture: str | None, on_note: Callable[[str], None]
) -> OrderProgress:
    site = link.site
    require_link(site)
    require_confirmed(site)
    link.require_broker()
    line = link.line(door)
    if not line.ordering.acquire(blocking=False):
        raise EdgeIrisError(f'"{door}" is busy with another command.')
    try:
        with site.transaction():
            note_order(
                site, f'{by} asked "{door}" {"to unlock" if capture is None else "for a capture"}'
            )
        order = Order(_challenge(link, line), by, capture)
        require_confirmed(site)  # The door's answer may have shown that this copy is out of date.
        line.order = order.signed(site.settings.keys, site.door_key(door))
        link.ask(line)
        progress = _follow(link, line, order.challenge, on_note)
    finally:
        line.order = None
        line.ordering.release()
    if progress.failure:
        raise EdgeIrisError(f'"{door}": {progress.failure}')
    return progress


def _challenge(link: SiteLink, line: DoorLine) -> bytes:
    began = time.monotonic()

    def answered() -> bool:
        if line.heard_at < began and not line.silent_for:
            link.ask(line)
        return line.heard_at >= began

    link.ask(line)
    if not link.wait_until(answered, SILENT_SECONDS):
        raise EdgeIrisError(f'"{line.door}" does not answer, so nothing was sent to it.')
    if (answer := line.answer) is None:
        raise EdgeIrisError(line.trouble)
    return answer.challenge


def _follow(
    link: SiteLink, line: DoorLine, challenge: bytes, on_note: Callable[[str], None]
) -> OrderProgress:
    progress = OrderProgress()

    def over() -> bool:
        nonlocal progress
        if now := line.answer and line.answer.orders.get(challenge):
            for note in now.notes[len(progress.notes) :]:
                on_note(note)
            progress = now
        return progress.done or time.monotonic() - line.heard_at > 3 * _GONE_SECONDS / 2

    link.wait_until(over, _DONE_SECONDS)
    if not progress.done:
        raise EdgeIrisError(
            f'"{line.door}" stopped answering. If the command has not reached it, it no longer '
            "can. The log will tell."
        )
    return progress
