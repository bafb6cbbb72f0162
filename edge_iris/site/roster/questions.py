"""What a roster can leave open, and the answers that settle it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Self

from edge_iris.errors import EdgeIrisError


class RosterError(EdgeIrisError):
    """A roster that cannot be imported as it is."""


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Question(RosterError):
    """The roster has more than one reading, and only its author knows which is right.

    `choices` maps each value of the `Answers` field named by `topic` to what it would mean.
    """

    def __init__(
        self, text: str, topic: Literal["dates", "sheet", "encoding"], choices: dict[str, str]
    ) -> None:
        super().__init__(text)
        self.topic = topic
        self.choices = choices


@dataclass(frozen=True, slots=True)
class Answers:
    dates: DateOrder | None = None
    sheet: str | None = None
    encoding: str | None = None

    def answering(self, question: Question, choice: str) -> Self:
        match question.topic:
            case "dates":
                return replace(self, dates=DateOrder(choice))
            case "sheet":
                return replace(self, sheet=choice)
            case "encoding":
                return replace(self, encoding=choice)
