"""A door as an access panel's reader: a grant becomes a card read, and the panel decides."""

from dataclasses import replace

from edge_iris.door.cues import Cue
from edge_iris.door.events import Kind
from edge_iris.door.hardware.panel.messages import READ_SECONDS
from edge_iris.door.policy import relay
from edge_iris.door.policy.state import Door, Grant
from edge_iris.door.policy.vocabulary import Moment, ReportEvent, SendRead, Show, Transition
from edge_iris.protocol.card_number import Card


def send(door: Door, grant: Grant, card: Card, now: Moment) -> Transition:
    read = SendRead(card, now.monotonic + READ_SECONDS)
    return replace(door, read=grant), [read, Show(Cue.SENT)]


def settled(door: Door, failure: str | None, now: Moment) -> Transition:
    if (grant := door.read) is None:
        return door, []
    door = replace(door, read=None)
    if failure:
        return door, [ReportEvent(Kind.DENIED, failure, grant.person, True), Show(Cue.REFUSED)]
    # The lock has no pin. Its timer keeps a person who lingers from being read again at once.
    door, actions = relay.open_for(door, grant, now)
    return door, [action for action in actions if not isinstance(action, Show)]
