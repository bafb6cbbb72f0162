"""Turning folders, uploads and sealed captures into each person's pictures."""

import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypedDict

from edge_iris.enrollment.folders import Skipped, lay_out, person_folders, walk
from edge_iris.enrollment.pictures import Picture, Verdict
from edge_iris.enrollment.unpacking import unpacked
from edge_iris.errors import EdgeIrisError, Step
from edge_iris.images.formats import byte_limit
from edge_iris.protocol.messages import Capture, Side
from edge_iris.protocol.names import clean_name, name_key
from edge_iris.protocol.sealing import MAX_SEALED_BYTES, SealError, capture_id
from edge_iris.protocol.stick import CAPTURE_SUFFIX, find_captures, is_stick
from edge_iris.site.directory import BY_ID
from edge_iris.site.doors.opening import Opened, opener
from edge_iris.site.site import Progress, Site
from edge_iris.text.lists import listed

Open = Callable[[bytes, str], Opened]


class Confirmed(TypedDict, total=False):
    """What enrolment does only when it is asked to."""

    again: bool  # Bring back an erased person.
    new_person: bool  # Add a person whose name is like a staff number, or like a leaver's name.
    other_eye: bool  # Take an eye that matches nothing of the person's as their other one.
    replace: bool  # Put the pictures in the place of their eye's stored images.
    ask_about_pairs: bool  # Take two new eyes that have no sides only with `other_eye`.


@dataclass(frozen=True, slots=True)
class CaptureFile:
    id: bytes
    door: int
    path: str


@dataclass(frozen=True, slots=True)
class Submission:
    """The pictures that are offered under one name.

    If the user gave that name, it is `named`, and `claims` has the names that the files bear.
    """

    person: str
    pictures: list[Picture]
    named: bool = False
    claims: tuple[str, ...] = ()
    capture: CaptureFile | None = None
    no_reflex: bool = False
    person_id: int | None = None  # Whom the name meant when the user was asked about it.

    def named_as(self, person: str) -> "Submission":
        claims = self.claims if self.named else (self.person,)
        return replace(self, person=person, named=True, claims=claims, person_id=None)

    def afresh(self) -> "Submission":
        """A copy with no verdicts yet."""
        kept = (picture for picture in self.pictures if picture.verdict is not Verdict.DELETED)
        return replace(self, pictures=[picture.afresh() for picture in kept])


@dataclass(frozen=True, slots=True)
class Gathered:
    """`unnamed` holds those of the `skipped` images that lack only a name."""

    submissions: list[Submission]
    skipped: list[Skipped] = field(default_factory=list)
    unnamed: list[Picture] = field(default_factory=list)


def files_under(sources: Sequence[Path]) -> list[Picture]:
    """The files of folders and sticks, and single files, for `gather`."""
    files = []
    for source in sources:
        if not source.exists():
            raise EdgeIrisError(f"There is no folder or file at {source}.")
        if is_stick(source):
            found = [(path.relative_to(source).as_posix(), path) for path in find_captures(source)]
        else:
            found = list(walk(source))
        above = person_folders(f"{source.absolute().parent.as_posix()}/file")
        files += [
            Picture(shown, partial(_read_file, path), folder=(*above, *person_folders(shown)))
            for shown, path in found
        ]
    return files


def files_in_memory(files: Iterable[tuple[str, bytes]]) -> list[Picture]:
    """Uploaded files, each with its path from the chosen folder's name down, for `gather`."""
    return [Picture(path, partial(bytes, d), folder=person_folders(path)) for path, d in files]


def gather(
    site: Site,
    files: Iterable[Picture],
    person: str | None = None,
    side: Side | None = None,
    progress: Progress | None = None,
) -> Gathered:
    """One submission for each person in the folders, then one for each capture, oldest first."""
    person = person and checked_name(site, person)
    offered: dict[str, list[Picture]] = defaultdict(list)  # Two chosen files can share a name.
    for file in files:
        offered[file.path].append(file)
    layout = lay_out(offered, person=person, side=side)
    pictures: dict[str, list[Picture]] = defaultdict(list)
    placed = [(image, file) for image in layout.images for file in offered[image.path]]
    whole = [replace(file, side=side or file.side or image.side) for image, file in placed]
    for (image, _), parts in zip(placed, unpacked(whole, progress), strict=True):
        pictures[image.person] += parts
    claims = {image.person for image in lay_out(offered).images} if person else ()
    submissions = [
        Submission(name, found, bool(person), tuple(sorted(claims)))
        for name, found in pictures.items()
    ]
    lack_a_name = (s for s in layout.skipped if s.remedy and s.remedy.step == Step.NAME_PERSON)
    unnamed = [
        replace(file, side=side) for skipped in lack_a_name for file in offered[skipped.path]
    ]

    with site.reading():
        open_sealed = opener(site)
    captures = []
    for file in (file for path in layout.captures for file in offered[path]):
        try:
            captures.append(_from_capture(file, open_sealed))
        except EdgeIrisError as error:
            layout.skipped.append(Skipped(file.path, str(error), error.remedy))
    taken = [submission for _, submission in sorted(captures, key=lambda pair: pair[0])]
    if person:
        _require_one_person(taken)
        taken = [submission.named_as(person) for submission in taken]
    return Gathered(submissions + taken, layout.skipped, unnamed)


def checked_name(site: Site, person: str) -> str:
    """Cleans a name that the user gave. It must mean one person, or be fit for a new one."""
    name = clean_name(person)
    if not site.find_person(name) and BY_ID.fullmatch(name_key(name)):
        site.person(name)
    return name


def _require_one_person(captures: Sequence[Submission]) -> None:
    whose = {name_key(s.person): f'"{s.person}" in {s.capture.path}' for s in captures if s.capture}
    if len(whose) > 1:
        raise EdgeIrisError(
            f"One name was given for the captures of several people: {listed([*whose.values()])}. "
            "Give it with that person's capture alone."
        )


def _from_capture(file: Picture, open_sealed: Open) -> tuple[float, Submission]:
    data = file.read()
    opened = open_sealed(data, file.path)
    capture = _capture_in(opened, file.path)
    images = [
        Picture(
            f"{file.path}/{image.side}-{n + 1}.png",
            partial(_captured_image, file, open_sealed, n),
            image.side,
        )
        for n, image in enumerate(capture.images)
    ]
    source = CaptureFile(capture_id(data), opened.door.id, file.path)
    name = clean_name(capture.name)
    return capture.taken_at, Submission(name, images, capture=source, no_reflex=capture.no_reflex)


def _capture_in(opened: Opened, path: str) -> Capture:
    if not isinstance(opened.message, Capture):
        raise SealError(f"{path} is a door's report, not a capture.")
    return opened.message


def _captured_image(file: Picture, open_sealed: Open, place: int) -> bytes:
    return _capture_in(open_sealed(file.read(), file.path), file.path).images[place].png


def _read_file(path: Path) -> bytes:
    limit = MAX_SEALED_BYTES if path.suffix.lower() == CAPTURE_SUFFIX else byte_limit(path)
    try:
        details = path.stat()
        if not stat.S_ISREG(details.st_mode):
            raise EdgeIrisError(f"{path.name} is not an ordinary file.")
        if details.st_size > limit:
            raise EdgeIrisError(f"{path.name} is larger than the limit of {limit // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise EdgeIrisError(f"Cannot read {path.name}: {error.strerror}.") from error
