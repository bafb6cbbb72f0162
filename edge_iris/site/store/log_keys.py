"""The keys by which a log entry is found without decrypting it."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import msgpack

from edge_iris.site.store.vault import Vault

_LAST_TIME = 4e10  # Some systems cannot turn a later time, from a broken clock, into a date.


def entry_tag(vault: Vault, door: int, log_id: str, number: int, time: float) -> bytes:
    # The time tells apart the entries of logs that have no id, whose numbers each start at 1.
    return vault.tag("log", msgpack.encode((door, log_id, number, time)))


def event_tag(vault: Vault, event: str) -> bytes:
    return vault.tag("event", event.encode(errors="surrogatepass"))


def on_wall_clock(unix_time: float, time_zone: str) -> datetime:
    seconds = unix_time if 0 < unix_time < _LAST_TIME else 0
    return datetime.fromtimestamp(seconds, ZoneInfo(time_zone))


def sortable(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="seconds")
