"""The arguments that several commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Argument, Option

from edge_iris.cli.terminal import PASSPHRASE_VARIABLE, ask_passphrase
from edge_iris.errors import EdgeIrisError, WrongPassphraseError
from edge_iris.protocol.atomic import OWNER_ONLY, atomic_writer, names_a_folder, secret_writer
from edge_iris.site.site import Site, require_site

SitePath = Annotated[Path, Argument(metavar="SITE", help="The site's folder.")]
PersonName = Annotated[str, Argument(metavar="PERSON", help="The person's name.")]
DoorName = Annotated[str, Argument(metavar="DOOR", help="The door's name.")]
GroupName = Annotated[str, Argument(metavar="GROUP", help="The group's name.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
Limit = Annotated[int, Option(min=0, help="Show at most this many; 0 for all.")]


def open_site(path: Path) -> Site:
    require_site(path)  # Before anyone types a passphrase for nothing.
    try:
        return Site.open(path, ask_passphrase())
    except WrongPassphraseError:
        source = f" It came from {PASSPHRASE_VARIABLE}." * (PASSPHRASE_VARIABLE in os.environ)
        raise WrongPassphraseError(f"Wrong passphrase for the site {path}.{source}") from None


@dataclass(frozen=True, slots=True)
class FileOrFolder:
    """Where to write. A `Path` alone would drop the final slash that makes it a folder."""

    text: str

    def file(self, name_in_folder: str) -> Path:
        path = Path(self.text)
        return path / name_in_folder if names_a_folder(self.text) or path.is_dir() else path


def file_name(text: str) -> Path:
    """The `parser` of an option that names a file to write."""
    if names_a_folder(text):
        raise EdgeIrisError(f"{text} names a folder. Add the file's name.")
    return Path(text)


@contextmanager
def output_file(
    path: Path, suffix: str, start: bytes = b"", mode: int = OWNER_ONLY, *, secret: bool = False
) -> Iterator[BinaryIO]:
    """Write `path`. Of what is `secret` and not encrypted, a kill leaves no hidden copy."""
    make_way(path, suffix, start)
    with secret_writer(path) if secret else atomic_writer(path, mode) as file:
        yield file


def make_way(path: Path, suffix: str, start: bytes = b"") -> None:
    """A file that is at `path` may be replaced only if it is of the same kind.

    That is one whose name ends in `suffix`, or whose content begins with `start`. A slip of the
    tab key must not put a bundle in the place of a key, a backup or the site.
    """
    if path.is_dir():
        raise EdgeIrisError(
            f"{path} is a folder. Give a file's name, such as {path / 'NAME'}{suffix}."
        )
    if path.exists() and path.suffix.lower() != suffix:
        if not path.is_file():
            raise EdgeIrisError(f"{path} is not an ordinary file.")
        with path.open("rb") as file:
            found = file.read(len(start) or 1)
        if found and found != start:
            raise EdgeIrisError(
                f"{path} is another kind of file, and was left alone. Choose a new name."
            )
    path.parent.mkdir(parents=True, exist_ok=True)
