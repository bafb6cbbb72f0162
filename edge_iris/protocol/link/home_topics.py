"""The topics of Home Assistant: the only ones that carry clear text."""

from edge_iris.protocol.link.envelope import Topics

DISCOVERY_ROOT = "homeassistant"
HOME_STATUS = f"{DISCOVERY_ROOT}/status"  # Home Assistant says "online" here when it starts.

# Each entity that a door can have, with Home Assistant's name for its kind.
ENTITIES = {
    "lock": "lock",
    "lock_state": "binary_sensor",
    "contact": "binary_sensor",
    "lockdown": "binary_sensor",
    "forced_open": "binary_sensor",
    "held_open": "binary_sensor",
    "tamper": "binary_sensor",
    "fire": "binary_sensor",
    "fault": "binary_sensor",
    "entry": "event",
}


class HomeTopics:
    """One door's Home Assistant topics, which contain its key id."""

    def __init__(self, topics: Topics) -> None:
        self.device = topics.root.rpartition("/")[2]
        root = f"{topics.root}/home"
        self.availability, self.state = f"{root}/availability", f"{root}/state"
        self.entry, self.command, self.echo = f"{root}/entry", f"{root}/command", f"{root}/echo"

    def discovery(self, entity: str) -> str:
        return f"{DISCOVERY_ROOT}/{ENTITIES[entity]}/{self.device}/{entity}/config"

    @property
    def retained(self) -> list[str]:
        """In the order of clearing. The last one shows whether any others may remain."""
        return [*map(self.discovery, ENTITIES), self.state, self.availability]
