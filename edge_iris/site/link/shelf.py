"""The bundles that one broker retains, for doors to fetch whenever they are on.

Each upload has topics of its own, and the previous one is deleted only once the new one is whole.
So a PC that dies midway leaves the old bundle usable, and two programs may send at the same time.
"""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from edge_iris.protocol.link.dialogue import Offer
from edge_iris.protocol.link.envelope import PART_BYTES, Envelope, Topics, new_label, parts_of
from edge_iris.protocol.link.home_topics import HomeTopics
from edge_iris.protocol.link.mqtt import Connection
from edge_iris.site.records import Farewell

_OFFERS_KEPT = 16
_UNREADABLE = Offer(0, whole=False)


class Shelf:
    """One door's offers on one broker. A key that was replaced has no `envelope`.

    `farewell` is the empty bundle that waits here for a removed door.
    """

    def __init__(
        self,
        connection: Connection,
        topics: Topics,
        envelope: Envelope | None,
        farewell: Farewell | None = None,
    ) -> None:
        self._farewell = farewell
        self.connection, self.topics, self._envelope = connection, topics, envelope
        self._offers: dict[str, Offer] = {}
        self._surveyed = False
        self.unsaved = False  # Whether a crash of the broker could lose an upload.
        self._home, self._at_home = HomeTopics(topics), False

    def hear(self, topic: str, payload: bytes) -> None:
        if topic == self._home.availability:
            self._at_home = bool(payload)
        if (label := self.topics.label_in(topic)) is None:
            return
        if not payload:
            self._offers.pop(label, None)
        elif label in self._offers or len(self._offers) < _OFFERS_KEPT:
            offer = self._envelope and self._envelope.unwrap(topic, payload, Offer)
            self._offers[label] = offer or _UNREADABLE

    def forget(self) -> None:
        """Call this when the connection changes: a restarted broker may have lost anything."""
        self._offers, self._surveyed = {}, False

    def survey(self) -> None:
        """Returns when the broker has sent all that it retains."""
        if not self._surveyed:
            self.connection.subscribe(self.topics.offers)
            self.connection.subscribe(self._home.availability)
            # The broker answers in order, so its confirmation of this comes after them.
            self.connection.publish(self.topics.questions, b"", confirm=True)
            self._surveyed = True

    @property
    def offers(self) -> list[Offer]:
        return list(self._offers.values())

    def labels(self, serial: int) -> set[str]:
        """The labels of the complete uploads of this bundle."""
        offers = dict(self._offers).items()
        return {label for label, offer in offers if offer.serial == serial and offer.whole}

    def put(self, offer: Offer, bundle: bytes) -> None:
        assert self._envelope
        label, publish = new_label(len(bundle)), self.connection.publish
        # The offer goes first, so that the parts of an interrupted upload can be found and deleted.
        self._offer(label, replace(offer, whole=False))
        for number in range(parts_of(label)):
            topic, start = self.topics.part(label, number), number * PART_BYTES
            part = self._envelope.wrap(topic, bundle[start : start + PART_BYTES])
            publish(topic, part, retain=True, confirm=True)
        self._offer(label, offer)
        self.unsaved = True

    def clear(self, below: int, stalled: Collection[str] = ()) -> None:
        """Deletes the bundles whose serial is lower than `below`, and the `stalled` uploads."""
        for label, offer in dict(self._offers).items():
            if offer.serial < below or label in stalled:
                for number in range(parts_of(label)):
                    self.connection.publish(self.topics.part(label, number), b"", retain=True)
                self.connection.publish(self.topics.offer(label), b"", retain=True, confirm=True)
                with suppress(KeyError):
                    del self._offers[label]

    def retire(self) -> None:
        """Leaves nothing for a stolen door to find, and only the empty bundle for a removed one."""
        self.survey()
        if (farewell := self._farewell) and not self.labels(farewell.serial):
            self.put(Offer(farewell.serial, whole=True), farewell.bundle)
        self.clear(below=farewell.serial if farewell else 1)

    def clear_home(self) -> None:
        """Deletes the messages that the door has left for Home Assistant, if any."""
        if self._at_home:
            self._at_home = False
            for topic in self._home.retained:
                self.connection.publish(topic, b"", retain=True)
            self.connection.publish(self.topics.questions, b"", confirm=True)

    def _offer(self, label: str, offer: Offer) -> None:
        assert self._envelope
        topic = self.topics.offer(label)
        self.connection.publish(topic, self._envelope.wrap(topic, offer), retain=True, confirm=True)
        self._offers[label] = offer
