"""How the link stands, in the same words for the commands and the desk."""

import time
from datetime import datetime
from typing import TYPE_CHECKING

from edge_iris.protocol.link.dialogue import LiveState
from edge_iris.site.doors.certificates import read_authorities

if TYPE_CHECKING:
    from edge_iris.site.link.session import Presence, SiteLink

_WARNING_SECONDS = 30 * 24 * 3600


def presence_words(presence: "Presence") -> str:
    if presence.online:
        words = ["online", *(state_words(presence.state) if presence.state else ())]
        if presence.trouble:
            return f"{', '.join(words)}. {presence.trouble}"
        return ", ".join(words) if presence.state else "online, but its daemon is not running"
    if presence.last_seen is None:
        return "never seen"
    seen = f"last seen {datetime.fromtimestamp(presence.last_seen):%Y-%m-%d %H:%M}"
    return ", ".join([seen, *(f"ALARM: {alarm}" for alarm in presence.alarms)])


def state_words(state: LiveState) -> list[str]:
    words = ["a panel's reader" if state.is_reader else "locked" if state.locked else "unlocked"]
    if state.door_open is not None:
        words.append("open" if state.door_open else "closed")
    if state.lockdown:
        words.append("in lockdown")
    words += [f"ALARM: {alarm}" for alarm in state.alarms]
    return words + [f"FAULT ({part}): {fault}" for part, fault in state.faults.items()]


def expiry_warning(link: "SiteLink") -> str:
    """Warns of a certificate that ends soon. Only this computer checks dates; doors do not."""
    if (connection := link.connection) is None:
        return ""
    ends = {"The broker's certificate": connection.expires}
    if authority := connection.broker.authority:
        ends["The CA that vouches for the broker"] = read_authorities(authority.encode())[1]
    return " ".join(
        f"{what} is valid only until {datetime.fromtimestamp(end):%Y-%m-%d}. Renew it, since this "
        "computer does not connect after that."
        for what, end in ends.items()
        if end is not None and end < time.time() + _WARNING_SECONDS
    )
