"""Turning folders, uploads and sealed captures into each person's pictures."""

import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from edge_iris.enrollment.folders import Skipped, lay_out, person_folders, walk
from edge_iris.enrollment.pictures import Picture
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

Read = Callable[[], bytes]
Open = Callable[[bytes, str], Opened]


@dataclass(frozen=True, slots=True)
class Offered:
    """A file. `path` runs from the name of the chosen folder down, and `above` leads up to that."""

    path: str
    read: Read
    above: str = ""

    @property
    def folder(self) -> tuple[str, ...]:
        """Equal for the files of one person's folder, whatever their sides and sessions."""
        return (*person_folders(f"{self.above}/file"), *person_folders(self.path))


@dataclass(frozen=True, slots=True)
class CaptureFile:
    id: bytes
    door: int
    path: str


@dataclass(frozen=True, slots=True)
class Submission:
    """`named` says that `person` was given, and overrules the names that the files `claims`."""

    person: str
    pictures: list[Picture]
    named: bool = False
    claims: tuple[str, ...] = ()
    capture: CaptureFile | None = None
    no_reflex: bool = False

    def named_as(self, person: str) -> "Submission":
        claims = self.claims if self.named else (self.person,)
        return replace(self, person=person, named=True, claims=claims)


@dataclass(frozen=True, slots=True)
class Gathered:
    """`unnamed` holds those of the `skipped` images that lack only a name."""

    submissions: list[Submission]
    skipped: list[Skipped] = field(default_factory=list)
    unnamed: list[Offered] = field(default_factory=list)


def files_under(sources: Sequence[Path]) -> list[Offered]:
    """The files of folders and sticks, and single files, for `gather`."""
    files = []
    for source in sources:
        if not source.exists():
            raise EdgeIrisError(f"There is no folder or file at {source}.")
        if is_stick(source):
            found = [(path.relative_to(source).as_posix(), path) for path in find_captures(source)]
        else:
            found = list(walk(source))
        above = source.absolute().parent.as_posix()
        files += [Offered(shown, partial(_read_file, path), above) for shown, path in found]
    return files


def gather(
    site: Site,
    files: Iterable[Offered],
    person: str | None = None,
    side: Side | None = None,
    progress: Progress | None = None,
) -> Gathered:
    """One submission for each person in the folders, then one for each capture, oldest first."""
    person = person and checked_name(site, person)
    offered: dict[str, list[Offered]] = defaultdict(list)  # Two chosen files can share a name.
    for file in files:
        offered[file.path].append(file)
    layout = lay_out(offered, person=person, side=side)
    pictures: dict[str, list[Picture]] = defaultdict(list)
    placed = [(image, file) for image in layout.images for file in offered[image.path]]
    whole = [Picture(file.path, image.side, file.read, file.folder) for image, file in placed]
    for (image, _), parts in zip(placed, unpacked(whole, progress), strict=True):
        pictures[image.person] += parts
    claims = {image.person for image in lay_out(offered).images} if person else ()
    submissions = [
        Submission(name, found, bool(person), tuple(sorted(claims)))
        for name, found in pictures.items()
    ]
    lack_a_name = (s for s in layout.skipped if s.remedy and s.remedy.step == Step.NAME_PERSON)
    unnamed = [file for skipped in lack_a_name for file in offered[skipped.path]]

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
    """What is given as a name must mean one person, or be fit for a new one."""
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


def _from_capture(file: Offered, open_sealed: Open) -> tuple[float, Submission]:
    data = file.read()
    opened = open_sealed(data, file.path)
    capture = _capture_in(opened, file.path)
    images = [
        Picture(
            f"{file.path}/{image.side}-{n + 1}.png",
            image.side,
            partial(_captured_image, file, open_sealed, n),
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


def _captured_image(file: Offered, open_sealed: Open, place: int) -> bytes:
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
