"""The record of one picture, which every stage of enrolment reads and adds to."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath

from edge_iris.enrollment.objections import Objection
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.messages import Side
from edge_iris.protocol.names import printable
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import Template


class Verdict(StrEnum):
    PENDING = "pending"
    ENROLLED = "enrolled"
    ALREADY = "already enrolled"
    REFUSED = "refused"
    DELETED = "deleted since"


class FileChangedError(EdgeIrisError):
    """A file no longer holds what was examined."""


@dataclass(eq=False, slots=True)
class Picture:
    """A picture that is offered for enrolment. A video, record or capture unpacks into several.

    It is pending until a stage refuses it or the last stage stores it. The file is read only when
    it is needed, so that a large folder never lies in memory.
    """

    path: str  # From the name of the chosen folder down.
    read: Callable[[], bytes] = field(repr=False)
    side: Side | None = None
    folder: tuple[str, ...] = ()  # The same for all of one person's folder, whatever the side.
    part: str = ""  # Which of a video's or a record's pictures this is.
    doubt: Objection | None = None  # Comes from the whole video, whatever this frame shows.

    sha256: bytes = b""  # Empty if the file cannot be read.
    template: Template | None = None  # A poor picture has one too, to tell whose eye it is.
    good: bool = False  # It passed the quality gate, and no doubt stands against it.
    centre: tuple[float, float] = (0.0, 0.0)
    visible_light: bool = False
    looks_printed: bool = False  # The eye seems to wear a patterned contact lens.

    verdict: Verdict = Verdict.PENDING
    objection: Objection | None = None

    @property
    def label(self) -> str:
        return f"{self.path} {self.part}" if self.part else self.path

    @property
    def file_name(self) -> str:
        return printable(PurePosixPath(f"{self.label}.png" if self.part else self.path).name)

    @property
    def chosen_alone(self) -> bool:
        return "/" not in self.path

    @property
    def code(self) -> IrisCode:
        assert self.template
        return self.template.code

    @property
    def pending(self) -> bool:
        return self.verdict is Verdict.PENDING

    @property
    def stored(self) -> bool:
        return self.verdict in (Verdict.ENROLLED, Verdict.ALREADY)

    @property
    def reason(self) -> str:
        return self.objection.reason if self.objection else ""

    def afresh(self) -> "Picture":
        """A pending copy, with the checksum of what the file holds now."""
        try:
            sha256 = hashlib.sha256(self.read()).digest()
        except EdgeIrisError:
            sha256 = b""
        return Picture(self.path, self.read, self.side, self.folder, self.part, self.doubt, sha256)

    def contents(self) -> bytes:
        """The file, which must still be the one that the checksum was taken of."""
        try:
            data = self.read()
        except EdgeIrisError as error:
            if not self.sha256:
                raise
            raise FileChangedError from error
        if hashlib.sha256(data).digest() != self.sha256:
            raise FileChangedError
        return data


def refuse(pictures: Iterable[Picture], objection: Objection) -> None:
    for picture in pictures:
        picture.verdict, picture.objection = Verdict.REFUSED, objection


def originals(pictures: Iterable[Picture]) -> dict[bytes, Picture]:
    """The first picture with each checksum. Its copies have no vote, and share its verdict."""
    first: dict[bytes, Picture] = {}
    for picture in pictures:
        if picture.sha256:
            first.setdefault(picture.sha256, picture)
    return first
