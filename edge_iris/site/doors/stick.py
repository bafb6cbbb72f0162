"""The stick at the site: as a folder on this computer, or as files that a browser sent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.sealing import SealError, capture_id, read_sealed
from edge_iris.protocol.stick import (
    CAPTURE_SUFFIX,
    REPORT_SUFFIX,
    find_captures,
    find_reports,
    written_by_door,
)
from edge_iris.site.doors.captures import dealt_with
from edge_iris.site.doors.collect import Collected, collect
from edge_iris.site.site import Site
from edge_iris.text.lists import counted


@dataclass(frozen=True, slots=True)
class StickRead:
    """`captures` names those that the site has yet to deal with."""

    collected: Collected
    captures: list[str]

    @property
    def summary(self) -> str:
        new = self.collected
        return (
            f"New from {', '.join(new.doors)}: {counted(new.receipts, 'receipt')}, "
            f"{counted(new.log_entries, 'log entry')}, {counted(new.configs, 'config')}."
        )

    @property
    def warnings(self) -> list[str]:
        new, found = self.collected, []
        if new.alarms:
            found.append(f"The new entries include {counted(new.alarms, 'alarm')}.")
        if new.lost_entries:
            found.append(
                f"Lost: {counted(new.lost_entries, 'log entry')}, which a door dropped before "
                "this stick came. The log shows a gap there. An older stick may still hold them."
            )
        return found


def read_folder(site: Site, stick: Path) -> StickRead:
    if not stick.is_dir():
        raise EdgeIrisError(f"{stick} is not a folder. Give the stick's folder or drive.")
    paths = {
        path.relative_to(stick).as_posix(): path
        for path in (*find_reports(stick), *find_captures(stick))
    }
    return _read(site, paths, lambda name: read_sealed(paths[name]), str(stick))


def read_files(site: Site, files: Iterable[tuple[str, bytes]]) -> StickRead:
    """`files` are (path, content). Those that no door wrote are passed over."""
    contents = dict(files)
    return _read(site, contents, contents.__getitem__, "that stick")


def to_enrol(files: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """The files to enrol: all of them, or only the captures if they are from a door's stick."""
    paths = [PurePosixPath(name) for name, _ in files]
    if not any(map(written_by_door, paths)):
        return files
    captures = [
        file
        for path, file in zip(paths, files, strict=True)
        if path.suffix.lower() == CAPTURE_SUFFIX and not path.name.startswith(".")
    ]
    if not captures:
        raise EdgeIrisError("That stick holds no captures.", Remedy(Step.COLLECT))
    return captures


def _read(site: Site, names: Iterable[str], read: Callable[[str], bytes], stick: str) -> StickRead:
    paths = [path for path in map(PurePosixPath, names) if not path.name.startswith(".")]
    paths.sort(key=lambda path: path.stem != "receipt")
    unread: list[EdgeIrisError] = []

    def each(suffix: str) -> Iterator[tuple[str, bytes]]:
        for name in (str(path) for path in paths if path.suffix.lower() == suffix):
            try:
                yield name, read(name)
            except SealError as error:
                unread.append(error)
            except OSError as error:
                unread.append(EdgeIrisError(f"Cannot read {name}: {error.strerror}."))

    collected = collect(site, each(REPORT_SUFFIX))
    waiting = [name for name, data in each(CAPTURE_SUFFIX) if _waits(site, data)]
    collected.refused += unread
    if not (collected.doors or collected.refused or waiting):
        raise EdgeIrisError(
            f"All that is on {stick} is from a replaced key or a removed door. Give the door "
            "its new key file, then plug the stick into it."
            if collected.outdated
            else f"No door has written to {stick}. Plug it into a door first."
        )
    return StickRead(collected, waiting)


def _waits(site: Site, capture: bytes) -> bool:
    return dealt_with(site, capture_id(capture)) is None
