"""The errors that people see, and what they can do about them."""

from dataclasses import dataclass
from enum import StrEnum


class Step(StrEnum):
    """Something to do next. A command words it as a command, and the desk as a link."""

    CREATE_SITE = "Create a site"
    RESTORE = "Restore a backup"
    CONFIRM = "Confirm who may enter"
    BACK_UP = "Make a new backup"
    PAIR_DOOR = "Pair a door"
    WRITE_KEY = "Write the door's key file"
    EXPORT = "Export a new bundle"
    COLLECT = "Read the stick"
    LINK = "Set up the link"
    REWRITE_BROKER = "Write the broker's files again"
    SYNC = "Send it over the link"
    ADD_GROUP = "Add a group"
    ENROL = "Enrol someone"
    ENROL_AGAIN = "If they have consented anew, ask for them back"
    NAME_PERSON = "Say whose eyes they are"
    NEW_PERSON = "If this is a new person, say so"
    NAME_SIDE = "Say which eye it is"
    OTHER_EYE = "If it is their other eye, say so"
    REPLACE_IMAGES = "Replace the eye's images"
    DISCARD_CAPTURE = "Give it up"
    WAIVE_REFLEX = "Waive the reflex test for them"
    RECORD_CONSENT = "Record their new consent"
    REINSTATE = "Reinstate them"
    RENAME = "Rename that person"
    CHANGE_DATES = "Change their dates"
    CHANGE_RULE = "Change their rule for the door"
    OWN_RULE = "Give them one rule of their own"
    LIFT_LIMITS = "Lift the limits"
    DISMISS_LEAVERS = "If they have not left, dismiss this"


@dataclass(frozen=True, slots=True)
class Remedy:
    """`subject` names the door or the person that the step is for, where it is for one."""

    step: Step
    subject: str = ""


class EdgeIrisError(Exception):
    """A failure that is shown without a traceback.

    The message names the cause, in words that suit a terminal and a page alike. Advice that names
    a command, an option or a button goes in `remedy`.
    """

    remedy: Remedy | None = None

    def __init__(self, cause: str = "", remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.remedy = remedy


class ImageError(EdgeIrisError):
    """An image file that cannot be used."""


class WrongPassphraseError(EdgeIrisError):
    """A passphrase that does not open the site or the backup."""
