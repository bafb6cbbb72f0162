"""How to reach a broker. A door reads this in its bundle."""

from msgspec import Struct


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
