"""What a roster can leave open, and the answers that settle it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import Literal, Self

from edge_iris.errors import EdgeIrisError
from edge_iris.text.dates import DateOrder


@dataclass(frozen=True, slots=True)
class Leaver:
    """Someone whose row would take their access away, as far as that row can be read.

    `last_day` is set if the row only gives a day on which their access ends.
    """

    name: str
    staff_number: str | None = None
    last_day: date | None = None


@dataclass(frozen=True, slots=True)
class Leavers:
    """A complete roster also gives `staff_numbers`, since all other staff have then left."""

    rows: Sequence[Leaver] = ()
    staff_numbers: frozenset[str] = frozenset()


class RosterError(EdgeIrisError):
    """A roster that cannot be imported as it is. `leavers` are those whom that leaves in."""

    leavers = Leavers()


class LastRows(StrEnum):
    PEOPLE = "people"
    NOTES = "notes"


Topic = Literal["dates", "sheet", "encoding", "last-rows", "column", "value"]


class Question(RosterError):
    """The roster has more than one reading, and only its author knows which is right.

    `choices` maps each answer on that `topic`, as `Answers.answering` takes it, to what it means.
    """

    def __init__(self, text: str, topic: Topic, choices: dict[str, str]) -> None:
        super().__init__(text)
        self.text = text
        self.topic = topic
        self.choices = choices


@dataclass(frozen=True, slots=True)
class Answers:
    """`columns` are written HEADING=MEANING, and `values` COLUMN:TEXT=MEANING.

    A `complete` roster lists everybody who has a staff number, so the missing are suspended.
    `suspend_up_to` confirms that so many may be missing.
    """

    dates: DateOrder | None = None
    sheet: str | None = None
    encoding: str | None = None
    last_rows: LastRows | None = None
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    complete: bool = False
    suspend_up_to: int | None = None

    def answering(self, question: Question, choice: str) -> Self:
        match question.topic:
            case "dates":
                return replace(self, dates=DateOrder(choice))
            case "sheet":
                return replace(self, sheet=choice)
            case "encoding":
                return replace(self, encoding=choice)
            case "last-rows":
                return replace(self, last_rows=LastRows(choice))
            case "column":
                return replace(self, columns=(*self.columns, choice))
            case "value":
                return replace(self, values=(*self.values, choice))
