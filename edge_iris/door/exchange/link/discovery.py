"""The door in Home Assistant's terms: its entities, their state, and an entry.

The templates are fixed. Names reach Home Assistant only as JSON values, which it does not render.
"""

from msgspec import json

from edge_iris import __version__
from edge_iris.door.config import Config
from edge_iris.door.events import Event, Kind
from edge_iris.door.policy.state import Alarm, Release
from edge_iris.protocol.link.dialogue import LiveState
from edge_iris.protocol.link.home_topics import HomeTopics
from edge_iris.protocol.terms import HomeAssistant

LOCK, UNLOCK = b"LOCK", b"UNLOCK"  # What Home Assistant sends unless it is told otherwise.
ONLINE, OFFLINE = b"online", b"offline"
THROUGH_HOME_ASSISTANT = "through Home Assistant"

_ENTRIES = Kind.UNLOCKED, Kind.DENIED
_ADMINISTRATOR = "administrator"


def configs(
    config: Config, door: str, choice: HomeAssistant, topics: HomeTopics
) -> dict[str, bytes]:
    """The discovery message of each entity that this door has, by its topic."""

    def sensor(name: str, key: str, kind: str = "") -> dict[str, object]:
        reading = {"state_topic": topics.state, "value_template": f"{{{{ value_json.{key} }}}}"}
        return {"name": name, **reading, **({"device_class": kind} if kind else {})}

    entities: dict[str, dict[str, object]] = {
        "lockdown": sensor("Lockdown", "lockdown"),
        "tamper": sensor("Tamper", "tamper", "tamper"),
        "fault": sensor("Fault", "fault", "problem")
        | {
            "json_attributes_topic": topics.state,
            "json_attributes_template": "{{ {'parts': value_json.faults} | tojson }}",
        },
        "entry": {"name": "Entry", "state_topic": topics.entry, "event_types": _ENTRIES},
    }
    if config.inputs.door_contact_pin is not None:
        entities["contact"] = sensor("Contact", "contact", "door")
    if not config.is_reader:  # Else the panel has the lock, and knows when the door may be open.
        entities["lock_state"] = sensor("Lock state", "unlocked", "lock")
        entities["forced_open"] = sensor("Forced open", "forced_open", "safety")
        entities["held_open"] = sensor("Held open", "held_open", "problem")
        entities["fire"] = sensor("Fire", "fire", "safety")
        if choice.unlocking:
            command = {"command_topic": topics.command, "qos": 0, "retain": False}
            states = {"state_unlocked": "ON", "state_locked": "OFF"}
            entities["lock"] = sensor("Lock", "unlocked") | command | states
    device = {
        "identifiers": [f"edge-iris-{topics.device}"],
        "name": door,
        "model": "Edge Iris",
        "sw_version": __version__,
    }
    shared = {"device": device, "availability_topic": topics.availability}
    return {
        topics.discovery(key): json.encode(own | shared | {"unique_id": f"{topics.device}-{key}"})
        for key, own in entities.items()
    }


def state_message(state: LiveState) -> bytes:
    """It names only the part that has a fault, since the cause may quote a file."""
    flags = {
        "unlocked": not state.locked,
        "contact": state.door_open,
        "lockdown": state.lockdown,
        "fault": state.faults,
        **{alarm.replace(" ", "_"): alarm in state.alarms for alarm in Alarm},
    }
    words = {key: "ON" if flag else "OFF" for key, flag in flags.items()}
    return json.encode({**words, "faults": sorted(state.faults)})


def entry_message(event: Event, choice: HomeAssistant) -> bytes | None:
    """None unless somebody was let through or refused."""
    reason = event.reason or ""
    if event.event not in _ENTRIES or reason in (Release.FIRE, Release.OPEN_HOURS):
        return None
    if choice.names:
        return json.encode({"event_type": event.event, "reason": reason, "person": event.person})
    before, administrator, who = reason.partition(_ADMINISTRATOR)
    if who.strip() != THROUGH_HOME_ASSISTANT:
        reason = before + administrator
    return json.encode({"event_type": event.event, "reason": reason})
