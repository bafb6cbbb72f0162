"""What a bundle says of its door as a whole, beside who may pass."""

from msgspec import Struct

from edge_iris.protocol.rules import Calendar


class Broker(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`authority` (PEM) is the broker's CA. `public_authorities` also trusts the system's CAs.

    `identity` (PEM) is a client's certificate and its key.
    """

    host: str
    port: int
    tls: bool
    authority: str = ""
    identity: str = ""
    user: str = ""
    password: str = ""
    public_authorities: bool = False

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    def __repr__(self) -> str:
        return f"Broker({self.url})"  # Keeps the password and the key out of logs.


class HomeAssistant(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What Home Assistant may do besides seeing the door's state."""

    names: bool = False
    unlocking: bool = False


class Terms(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A door that meets a field it does not know refuses the bundle, since it may be a limit.

    A field's default is what a bundle without it means. The site fills these in `terms_of`, and
    a change to any of them makes the door "changed since export".
    """

    lockdown: bool = False
    calendar: Calendar = Calendar()
    broker: Broker | None = None
    home_assistant: HomeAssistant | None = None
