"""Works out from a file's path whose eye it shows, and which. Nothing else reads folder names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.images.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from edge_iris.protocol.bundle import BUNDLE_SUFFIX
from edge_iris.protocol.messages import Side
from edge_iris.protocol.names import clean_name, name_key
from edge_iris.protocol.stick import CAPTURE_SUFFIX, REPORT_SUFFIX

MAX_FILES = 2_000_000

_STRAY = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir"}
_STRAY |= {"$recycle.bin", "system volume information", "lost+found"}
_SIDES: dict[str, Side] = {"left": "left", "l": "left", "os": "left"}
_SIDES |= {"right": "right", "r": "right", "od": "right"}  # OS and OD are the eye clinic's.

_SIDE_FOLDER = re.compile(r"(?:eye[ _-]?)?(left|right|l|r|os|od)(?:[ _-]?(?:eyes?|iris))?", re.I)
_SIDE_WORD = re.compile(r"(?<![^\W\d_])(left|right)(?:eye|iris)?(?![^\W\d_])", re.I)
_SIDE_LETTER = re.compile(r"(?<![^\W\d_])([lrLR]|OS|OD)(?![^\W\d_])")
_NAME_THEN_SIDE = re.compile(r"(.*[^\W\d_].*?)[ _.-]+(?:left|right|l|r)(?:.?eye)?[\W\d_]*", re.I)
_SESSION = re.compile(r"(?:session|visit|day|take)[ _-]?\d+|\d{4}-\d\d-\d\d", re.I)


@dataclass(frozen=True, slots=True)
class Placed:
    path: str
    person: str
    side: Side | None


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str
    remedy: Remedy | None = None


@dataclass(slots=True)
class Layout:
    images: list[Placed] = field(default_factory=list)
    captures: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def walk(top: Path) -> Iterator[tuple[str, Path]]:
    """Each file under `top`, with its path from the name of `top` down. Links are followed."""
    name = Path(os.path.abspath(top)).name or "drive"  # noqa: PTH100 (a link keeps its own name)
    pending: list[tuple[str, Path, tuple[Path, ...]]] = [(name, top, ())]
    for _ in range(MAX_FILES):
        if not pending:
            return
        shown, path, above = pending.pop()
        try:
            if not path.is_dir():
                yield shown, path
            elif (real := path.resolve()) not in above:
                entries = sorted((e for e in path.iterdir() if not _is_stray(e.name)), reverse=True)
                pending += [(f"{shown}/{e.name}", e, (*above, real)) for e in entries]
        except PermissionError as error:
            raise EdgeIrisError(f"Cannot look into {path}: {error.strerror}.") from error
    raise EdgeIrisError(f"{top} holds more than {MAX_FILES:,} files. Enrol it in parts.")


def lay_out(paths: Iterable[str], *, person: str | None = None, side: Side | None = None) -> Layout:
    """Sort paths that begin with the name of the folder that was chosen.

    `person` and `side` overrule what the paths say. Files that systems leave about are dropped
    without a word; any other file that is not used is listed with the reason.
    """
    layout, pictures = Layout(), []
    for path in paths:
        parts = PurePosixPath(path).parts
        suffix = PurePosixPath(path).suffix.lower()
        stray = not parts or any(_is_stray(part) for part in parts[1:] or parts)
        if stray or suffix in (BUNDLE_SUFFIX, REPORT_SUFFIX):
            continue
        if suffix == CAPTURE_SUFFIX:
            layout.captures.append(path)
        elif suffix in IMAGE_SUFFIXES or suffix in VIDEO_SUFFIXES:
            pictures.append(_Path(path))
        else:
            kinds = ", ".join([*sorted(IMAGE_SUFFIXES), *sorted(VIDEO_SUFFIXES)])
            layout.skipped.append(
                Skipped(path, f"not a kind of image or video that can be read ({kinds})")
            )

    context = _Context(pictures)
    spellings: dict[str, set[str]] = defaultdict(set)
    placed = []
    for picture in pictures:
        try:
            name = clean_name(person or context.person_of(picture))
            placed.append(Placed(picture.path, name, side or picture.side(name)))
            spellings[name_key(name)].add(name)
        except EdgeIrisError as error:
            layout.skipped.append(Skipped(picture.path, str(error), error.remedy))
    for image in placed:
        if len(names := spellings[name_key(image.person)]) == 1:
            layout.images.append(image)
        else:
            listed = " and ".join(f'"{name}"' for name in sorted(names))
            reason = f"{listed} are one name but for letter case or quotes; rename one"
            layout.skipped.append(Skipped(image.path, reason))
    return layout


def person_folders(path: str) -> tuple[str, ...]:
    """The folders of `path` that could name a person."""
    return tuple(_Path(path).folders)


class _Path:
    """`folders` are those that could name a person: above any side's folder, and no sessions."""

    def __init__(self, path: str) -> None:
        self.path = path
        parsed = PurePosixPath(unicodedata.normalize("NFC", path))
        self.stem, folders = parsed.stem, list(parsed.parent.parts)
        sides = [(n, m) for n, f in enumerate(folders) if (m := _SIDE_FOLDER.fullmatch(f.strip()))]
        cut = sides[-1][0] if sides else len(folders)
        self.folder_side = _SIDES[sides[-1][1][1].lower()] if sides else None
        self.below_side = [f for f in folders[cut + 1 :] if not _SESSION.fullmatch(f)]
        self.folders = [f for n, f in enumerate(folders[:cut]) if not (n and _SESSION.fullmatch(f))]
        if len(self.folders) > 2 and self.folders[0] == self.folders[1]:
            del self.folders[0]  # Unpacking eyes.zip on Windows makes eyes/eyes.
        if len(self.folders) == 3 and self.stem.startswith("{1}_{2}_".format(*self.folders)):
            del self.folders[2]  # A numbered session, as in 001/2/001_2_1.bmp.

    def side(self, person: str) -> Side | None:
        # The initial in "Anna L. Wright" must not be read as the left eye.
        stem = self.stem.replace(person, " ", 1) if len(person) > 1 else self.stem
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem)
        words = {_SIDES[word.lower()] for word in _SIDE_WORD.findall(stem)}
        if self.folder_side:
            if words and self.folder_side not in words:
                raise EdgeIrisError(
                    f"its folder says {self.folder_side} eye and its name says {words.pop()}"
                )
            return self.folder_side
        found = words or {_SIDES[letter.lower()] for letter in _SIDE_LETTER.findall(stem)}
        if len(found) > 1:
            raise EdgeIrisError("its name says both left and right; put it in a folder for one")
        return found.pop() if found else None

    def name_in_file(self) -> str | None:
        found = _NAME_THEN_SIDE.fullmatch(self.stem)
        return found[1].strip(" _.-") if found else None


class _Context:
    """Decides whose a picture is, using what the other paths show of the folder's layout."""

    def __init__(self, pictures: Sequence[_Path]) -> None:
        self._tops = {picture.folders[0] for picture in pictures if picture.folders}
        self._hold_people = {p.folders[0] for p in pictures if len(p.folders) > 1}
        self._hold_sides = {p.folders[0] for p in pictures if len(p.folders) == 1 and p.folder_side}
        loose = (picture.name_in_file() for picture in pictures if len(picture.folders) < 2)
        self._names_in_files = {name_key(name) for name in loose if name}

    def person_of(self, picture: _Path) -> str:
        folders = picture.folders
        if len(folders) > 2:
            raise EdgeIrisError(
                f'the person could be "{folders[1]}" or "{folders[-1]}"; choose the folder that '
                "holds one folder for each person"
            )
        if len(folders) == 2:
            if folders[0] in self._hold_sides and not picture.folder_side:
                raise _people_and_sides(folders[0])
            return folders[1]
        top = folders[0] if folders else None
        if top in self._hold_sides and top in self._hold_people:
            raise _people_and_sides(top)
        if top and picture.below_side:
            raise EdgeIrisError(
                f'the person could be "{top}" or "{picture.below_side[0]}"; arrange the folders '
                "as PERSON/left and PERSON/right"
            )
        named = picture.name_in_file()
        if top and top not in self._hold_people:
            only_a_side = _SIDE_FOLDER.fullmatch(re.sub(r"[\W\d_]+", "", picture.stem))
            own_name = name_key(picture.stem).startswith(name_key(top))
            if len(self._tops) > 1 or top in self._hold_sides or only_a_side or own_name:
                return top
        # If all the files bear one name, it may be the camera's prefix, as in IMG_left.png.
        if named and len(self._names_in_files) > 1 and top not in self._hold_people:
            return named
        raise EdgeIrisError(
            "nothing says whose eye this is, as a folder named after the person would",
            Remedy(Step.NAME_PERSON),
        )


def _people_and_sides(top: str | None) -> EdgeIrisError:
    return EdgeIrisError(
        f'"{top}" holds a left or right folder beside other folders, so it could be one person or '
        "several; move one kind out, unless all are one person's",
        Remedy(Step.NAME_PERSON),
    )


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.lower() in _STRAY
