"""The files camera's visitors: each image or video in a folder is one."""

import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.images.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES

LOOK_SECONDS = 0.25

# This includes formats that the scanner cannot read, so that such a picture is denied with the
# reason and not passed over in silence.
_VISITORS = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".avif", ".gif"}


class VisitorQueue:
    """Each file keeps its turn until an attempt has ended in an unlock or a denial."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken = self._stamps()
        self._names = deque(self._taken)

    @property
    def first(self) -> Path | None:
        return self._folder / self._names[0] if self._names else None

    def leave(self) -> str:
        """Ends the first visitor's turn, and returns the file's name."""
        return self._names.popleft()

    def watch(self, stop: threading.Event) -> None:
        """Queues each file that is added or written again, once it has stopped changing."""
        before = self._taken
        while not stop.wait(LOOK_SECONDS):
            with suppress(EdgeIrisError):  # The folder may be deleted and made again.
                now = self._stamps()
                settled = {name: now[name] for name in now if now[name] == before.get(name)}
                new = [name for name in settled if settled[name] != self._taken.get(name)]
                self._names.extend(new)
                self._taken = {name: at for name, at in self._taken.items() if name in now}
                self._taken |= settled
                before = now

    def _stamps(self) -> dict[str, object]:
        return {name: file_stamp(self._folder / name) for name in list_visitors(self._folder)}


def list_visitors(folder: Path) -> tuple[str, ...]:
    """File names in order. Hidden files, such as the ._ twins that macOS leaves, are no one."""
    try:
        names = [
            path.name
            for path in folder.iterdir()
            if path.suffix.lower() in _VISITORS
            and not path.name.startswith(".")
            and not path.is_dir()
        ]
    except OSError as error:
        raise EdgeIrisError(
            f"Cannot read the folder of visitors {folder}: {error.strerror}. "
            "Create it, or correct [camera] folder."
        ) from None
    return tuple(sorted(names))
