"""Why a door refuses a bundle."""

from enum import StrEnum
from pathlib import Path

from edge_iris.errors import EdgeIrisError, Remedy, Step


class Fault(StrEnum):
    UNREADABLE = "unreadable"
    ALTERED = "altered"
    CUT_SHORT = "cut short"
    OLDER = "older"
    OLD_COPY = "an out-of-date copy of the site"
    OTHER_DOOR = "another door"
    OTHER_KEY = "another key"
    OTHER_SITE = "another site"
    FORMER_SITE_KEY = "a former key of the site"
    OTHER_PIPELINE = "another pipeline"
    NEWER_FORMAT = "newer format"


class BundleError(EdgeIrisError):
    """A bundle that a door must not use. `exported_at` is known if the site did sign it."""

    def __init__(
        self, fault: Fault, cause: str, remedy: Remedy | None = None, exported_at: float = 0.0
    ) -> None:
        super().__init__(cause, remedy)
        self.fault = fault
        self.exported_at = exported_at


def altered(name: str, door: str) -> BundleError:
    cause = f"{name} was altered or damaged: it does not match its signature."
    return BundleError(Fault.ALTERED, cause, Remedy(Step.EXPORT, door))


def cut_short(name: str) -> BundleError:
    return BundleError(
        Fault.CUT_SHORT, f"{name} is cut short. Copy it again, and eject a stick before pulling it."
    )


def from_old_copy(name: str, held_serial: int) -> BundleError:
    return BundleError(
        Fault.OLD_COPY,
        f"{name} comes from an out-of-date copy of the site, which does not know this door's "
        f"bundle {held_serial}, so it could undo a revocation. Export from the site that is in "
        "use, unless this copy is to take over.",
        Remedy(Step.CONFIRM),
    )


def unreadable(path: Path, error: OSError) -> BundleError:
    return BundleError(Fault.UNREADABLE, f"Cannot read the bundle {path}: {error.strerror}.")


def newer_format(name: str, detail: str) -> BundleError:
    return BundleError(
        Fault.NEWER_FORMAT,
        f"{name} has a newer format than this door reads ({detail}). "
        "Upgrade Edge Iris on the door.",
    )
