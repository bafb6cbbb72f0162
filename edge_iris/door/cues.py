"""What the light and the buzzer tell a person, as rhythms that need no colour or screen."""

from dataclasses import dataclass
from enum import StrEnum


class Cue(StrEnum):
    CLOSER = "closer"
    FURTHER = "further"
    HOLD_STILL = "hold still"
    OTHER_EYE = "other eye"
    SECOND_FACTOR = "second factor"
    SENT = "sent"
    GRANTED = "granted"
    REFUSED = "refused"
    WORKING = "working"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Rhythm:
    """One character for each tenth of a second: '#' is on."""

    light: str
    buzzer: str

    @property
    def seconds(self) -> float:
        return len(self.light) / BEATS_PER_SECOND

    def at(self, elapsed: float) -> tuple[bool, bool]:
        beat = int(elapsed * BEATS_PER_SECOND) % len(self.light)
        return self.light[beat] == "#", self.buzzer[beat] == "#"


BEATS_PER_SECOND = 10

RHYTHMS = {
    Cue.CLOSER: Rhythm("#####.....", "#........."),
    Cue.FURTHER: Rhythm("#.#.#.#.#.", "#.#......."),
    Cue.HOLD_STILL: Rhythm("##########", ".........."),
    Cue.OTHER_EYE: Rhythm("##..##.........", "##..##........."),
    Cue.SECOND_FACTOR: Rhythm("######.#.#.....", "###.#.........."),
    Cue.SENT: Rhythm("#..", "#.."),
    Cue.GRANTED: Rhythm("###############", "######........."),
    Cue.REFUSED: Rhythm("##.##.##.......", "##.##.##......."),
    Cue.WORKING: Rhythm("#.........", ".........."),
    Cue.DONE: Rhythm("#" * 50, "#.#.######" + "." * 40),
    Cue.FAILED: Rhythm("##.##.##.." * 5, "##.##.##.." * 2 + "." * 30),
}


class CuePlayer:
    """Plays the latest cue once through. Giving it again meanwhile keeps it going, in step."""

    def __init__(self) -> None:
        self._cue: Cue | None = None
        self._started = self._ends = 0.0

    def play(self, cue: Cue, now: float) -> bool:
        """Returns whether this starts the cue rather than prolongs it."""
        fresh = cue is not self._cue or now >= self._ends
        if fresh:
            self._cue, self._started = cue, now
        self._ends = now + RHYTHMS[cue].seconds
        return fresh

    def playing(self, now: float) -> bool:
        return now < self._ends

    def light_and_buzzer(self, now: float) -> tuple[bool, bool]:
        if self._cue is None or now >= self._ends:
            return False, False
        return RHYTHMS[self._cue].at(now - self._started)
