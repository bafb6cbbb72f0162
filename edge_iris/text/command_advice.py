"""Remedies as commands and options, for the terminals of the PC and the door."""

import os
import re

from edge_iris.errors import EdgeIrisError, Remedy, Step

# A remedy's subject takes the place of PERSON or, if there is none, of DOOR.
_COMMANDS = {
    Step.CREATE_SITE: "edge-iris init SITE",
    Step.RESTORE: "edge-iris restore BACKUP NEW_FOLDER",
    Step.CONFIRM: "edge-iris confirm SITE",
    Step.BACK_UP: "edge-iris backup SITE --out FILE",
    Step.PAIR_DOOR: "edge-iris pair SITE DOOR --out KEY",
    Step.WRITE_KEY: "edge-iris pair SITE DOOR --out KEY",
    Step.EXPORT: "edge-iris export SITE DOOR --out BUNDLE",
    Step.COLLECT: "edge-iris collect SITE STICK",
    Step.LINK: "edge-iris broker SITE --host HOST --port 8883 --out DIR",
    Step.REWRITE_BROKER: "edge-iris broker SITE --host HOST --port PORT --out DIR",
    Step.SYNC: "edge-iris sync SITE",
    Step.ADD_GROUP: "edge-iris group add SITE GROUP",
    Step.ENROL: "edge-iris enroll SITE FOLDER",
    Step.ENROL_AGAIN: "--again",
    Step.NAME_PERSON: "--person PERSON",
    Step.NEW_PERSON: "--new-person",
    Step.NAME_SIDE: "--side left or --side right",
    Step.OTHER_EYE: "--other-eye",
    Step.REPLACE_IMAGES: "--replace",
    Step.DISCARD_CAPTURE: "edge-iris discard SITE CAPTURE",
    Step.WAIVE_REFLEX: "edge-iris waive-reflex SITE PERSON",
    Step.RECORD_CONSENT: "edge-iris consent SITE PERSON",
    Step.REINSTATE: "edge-iris reinstate SITE PERSON",
    Step.RENAME: "edge-iris rename SITE PERSON NEW_NAME",
    Step.CHANGE_DATES: "edge-iris valid SITE PERSON --from DATE --until DATE",
    Step.CHANGE_RULE: "edge-iris allow SITE PERSON DOOR --from DATE --until DATE",
    Step.OWN_RULE: "--always, along with any limits",
    Step.LIFT_LIMITS: "edge-iris clear-rule SITE PERSON DOOR --lift",
    Step.DISMISS_LEAVERS: "edge-iris roster dismiss SITE",
}


def advised(cause: str, remedy: Remedy | None) -> str:
    """`cause`, then its remedy if it has one."""
    if remedy is None:
        return cause
    words = _COMMANDS[remedy.step].split()
    place = "PERSON" if "PERSON" in words else "DOOR"
    words = [quoted(remedy.subject) if remedy.subject and w == place else w for w in words]
    return f"{cause} {remedy.step} with: {' '.join(words)}".lstrip()


def explained(error: EdgeIrisError) -> str:
    return advised(str(error), error.remedy)


def quoted(word: str) -> str:
    """One argument, as it can be pasted into this system's shell."""
    if re.fullmatch(r"[\w./:=+-]+" if os.name != "nt" else r"[\w./:=+\\-]+", word):
        return word
    return f'"{word}"' if os.name == "nt" else "'" + word.replace("'", "'\\''") + "'"
