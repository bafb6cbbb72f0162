"""The camera code's line to the rest of the door."""

from collections.abc import Callable
from dataclasses import dataclass

from edge_iris.door.cues import Cue


@dataclass(frozen=True, slots=True)
class Feedback:
    """Given to whatever uses the camera in the scanner process. Each call counts as a heartbeat."""

    beat: Callable[[], None] = lambda: None
    """Call at every frame: a scanner that goes silent is killed."""

    guide: Callable[[Cue], None] = lambda cue: None
    """Tells the person at the door, by light and buzzer. A cue fades unless it is repeated."""

    say: Callable[[str], None] = lambda text: None
    """Tells the administrator who asked for a capture or a check."""
