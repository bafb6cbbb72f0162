"""Turning folders, uploads and sealed captures into each person's pictures."""

import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from edge_iris.bundle.keys import DoorKey, SiteKeys
from edge_iris.bundle.messages import Capture, Side
from edge_iris.bundle.names import clean_name
from edge_iris.bundle.sealing import MAX_SEALED_BYTES, SealError, unseal
from edge_iris.bundle.stick import CAPTURE_SUFFIX, STICK_FOLDER, find_captures, find_reports
from edge_iris.enrollment.folders import Skipped, lay_out, walk
from edge_iris.errors import EdgeIrisError
from edge_iris.image_formats import MAX_FILE_BYTES
from edge_iris.site.site import Site

Read = Callable[[], bytes]


@dataclass(frozen=True, slots=True)
class Picture:
    """Read only when it is needed, so that a large folder never lies in memory."""

    path: str
    side: Side | None
    read: Read = field(repr=False)


@dataclass(frozen=True, slots=True)
class Submission:
    person: str
    pictures: list[Picture]


def files_under(sources: Sequence[Path]) -> list[tuple[str, Read]]:
    """The files of folders and sticks, and single files, for `gather`."""
    files: list[tuple[str, Path]] = []
    for source in sources:
        if not source.exists():
            raise EdgeIrisError(f"There is no folder or file at {source}.")
        if (source / STICK_FOLDER).is_dir() and (find_captures(source) or find_reports(source)):
            # Whatever else is on a door's stick was not put there to be enrolled.
            files += [(p.relative_to(source).as_posix(), p) for p in find_captures(source)]
        else:
            files += walk(source)
    return [(shown, partial(_read_file, path)) for shown, path in files]


def gather(
    site: Site, files: Iterable[tuple[str, Read]], person: str | None, side: Side | None
) -> tuple[list[Submission], list[Skipped]]:
    """One submission for each person in the folders, then one for each capture, oldest first."""
    readers: dict[str, list[Read]] = defaultdict(list)  # Two chosen files can share a name.
    for path, read in files:
        readers[path].append(read)
    layout = lay_out(readers, person=person and clean_name(person), side=side)
    pictures: dict[str, list[Picture]] = defaultdict(list)
    for image in layout.images:
        pictures[image.person] += [Picture(image.path, image.side, r) for r in readers[image.path]]

    with site.reading():
        site_keys, keys = site.settings.keys, [site.door_key(door.name) for door in site.doors()]

    captures = []
    for path, read in [(name, each) for name in layout.captures for each in readers[name]]:
        try:
            open_capture = partial(_open_capture, path, read, site_keys, keys)
            capture = open_capture()
            images = [
                Picture(
                    f"{path}/{image.side}-{n + 1}.png",
                    image.side,
                    partial(_captured_image, open_capture, n),
                )
                for n, image in enumerate(capture.images)
            ]
            captures.append(
                (capture.taken_at, Submission(clean_name(person or capture.name), images))
            )
        except EdgeIrisError as error:
            layout.skipped.append(Skipped(path, str(error)))
    submissions = [Submission(name, found) for name, found in pictures.items()]
    submissions += [submission for _, submission in sorted(captures, key=lambda pair: pair[0])]
    return submissions, layout.skipped


def _open_capture(path: str, read: Read, site_keys: SiteKeys, keys: list[DoorKey]) -> Capture:
    _, message = unseal(read(), path, site_keys, keys)
    if not isinstance(message, Capture):
        raise SealError(f"{path} is a door's report, not a capture.")
    return message


def _captured_image(open_capture: Callable[[], Capture], place: int) -> bytes:
    return open_capture().images[place].png


def _read_file(path: Path) -> bytes:
    limit = MAX_SEALED_BYTES if path.suffix.lower() == CAPTURE_SUFFIX else MAX_FILE_BYTES
    try:
        details = path.stat()
        if not stat.S_ISREG(details.st_mode):
            raise EdgeIrisError(f"{path.name} is not an ordinary file.")
        if details.st_size > limit:
            raise EdgeIrisError(f"{path.name} is larger than the limit of {limit // 2**20} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise EdgeIrisError(f"Cannot read {path.name}: {error.strerror}.") from error
