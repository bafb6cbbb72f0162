"""What the controller and the scanner say to each other."""

from msgspec import Struct

from edge_iris.door.cues import Cue
from edge_iris.door.ipc.glimpse import Glimpse
from edge_iris.door.ipc.requests import BundleInUse, Note, Reply, ScannerJob
from edge_iris.protocol.rules import Person

NO_BUNDLE = "no usable bundle"


class Scan(Struct, frozen=True, tag=True):
    """Asks for one attempt. `file` is the files camera's visitor, as the file system spells it."""

    scan: int
    file: bytes | None = None


class Unwatched(Struct, frozen=True, tag=True):
    """Whoever asked for glimpses has gone."""


class Beat(Struct, frozen=True, tag=True):
    pass


class Loading(Struct, frozen=True, tag=True):
    """The scanner is loading a bundle, and may be silent for as long as at its start."""


class Ready(Struct, frozen=True, tag=True):
    pass


class BundleUnusable(Struct, frozen=True, tag=True):
    reason: str


class Guidance(Struct, frozen=True, tag=True):
    cue: Cue


class LivenessHealth(Struct, frozen=True, tag=True):
    """`fault` says which test has begun to stop everyone. None means that someone has passed."""

    fault: str | None


class Recognised(Struct, frozen=True, tag=True):
    scan: int
    person: Person


class Rejected(Struct, frozen=True, tag=True):
    """`person` is whose iris was shown, if it matched and failed some other test."""

    scan: int
    reason: str
    person: Person | None = None


class Nobody(Struct, frozen=True, tag=True):
    scan: int


class Lost(Struct, frozen=True, tag=True):
    """The scanner has ended. It sends this itself if it can. `part` is what failed."""

    part: str
    reason: str


ScanResult = Recognised | Rejected | Nobody
ToScanner = Scan | ScannerJob | Unwatched
FromScanner = (
    Beat
    | Loading
    | Ready
    | BundleInUse
    | BundleUnusable
    | Guidance
    | LivenessHealth
    | ScanResult
    | Note
    | Glimpse
    | Reply
    | Lost
)
