"""The files camera's visitors: each image or video in a folder is one."""

from collections import deque
from pathlib import Path

from edge_iris.errors import EdgeIrisError
from edge_iris.images.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES

# Wider than what the scanner reads, so that such a picture is denied, with the reason, and not
# passed over in silence.
_VISITORS = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".avif", ".gif"}


class VisitorQueue:
    """Each file keeps its turn until an attempt has ended in an unlock or a denial."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = deque(list_visitors(folder))

    @property
    def first(self) -> Path | None:
        return self._folder / self._names[0] if self._names else None

    def leave(self) -> str:
        """Ends the first visitor's turn, and returns the file's name."""
        return self._names.popleft()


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
