"""What a bundle says of its door as a whole, beside who may pass."""

from msgspec import Struct

from edge_iris.protocol.broker import Broker
from edge_iris.protocol.rules import Calendar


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
