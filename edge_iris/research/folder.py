"""A folder of eyes: laid out as enrolment takes it, or named as UPOL's and CASIA's makers do."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from edge_iris.enrollment.folders import Placed, lay_out, walk
from edge_iris.errors import EdgeIrisError
from edge_iris.images.formats import IMAGE_SUFFIXES, is_record, is_video
from edge_iris.images.pictures import side_in_record
from edge_iris.protocol.messages import Side
from edge_iris.protocol.names import printable

_UPOL = re.compile(r"(?P<person>\d{3})(?P<side>[LR])_\d", re.IGNORECASE)
_CASIA_V1 = re.compile(r"(?P<person>\d{3})_(?P<session>[12])_\d")


@dataclass(frozen=True, slots=True)
class Sample:
    """One image. `name` is its path from the folder down."""

    path: Path
    name: str
    person: str
    side: Side | None
    session: int | None = None

    @property
    def eye(self) -> str:
        return f"{self.person}/{self.side or 'eye'}"


@dataclass(frozen=True, slots=True)
class EyeFolder:
    """Images by person, eye and name, and why each other file is not among them."""

    samples: list[Sample]
    skipped: dict[str, str]


def read_folder(folder: Path) -> EyeFolder:
    """List a folder's images without decoding them."""
    if not folder.is_dir():
        raise EdgeIrisError(f"{folder} is not a folder.")
    paths = dict(walk(folder))
    stems = Counter(path.stem for path in paths.values())
    samples = [
        sample
        for shown, path in paths.items()
        # A name that recurs is somebody's own numbering, and then only the folders know the person.
        if stems[path.stem] == 1 and (sample := _named_by_makers(shown, path))
    ]
    named = {sample.path for sample in samples}
    layout = lay_out(shown for shown, path in paths.items() if path not in named)
    skipped = {_name(each.path): each.reason for each in layout.skipped}
    skipped |= dict.fromkeys(map(_name, layout.captures), "a sealed capture, which needs its site")
    videos = [image.path for image in layout.images if is_video(image.path)]
    skipped |= dict.fromkeys(map(_name, videos), "a video, and only still images are measured")
    stills = [_with_own_side(i, paths[i.path]) for i in layout.images if not is_video(i.path)]
    sided = {image.person for image in stills if image.side}
    for image in stills:
        path, name = paths[image.path], _name(image.path)
        if image.side or image.person not in sided:
            samples.append(Sample(path, name, image.person, image.side, _session(path)))
        else:
            skipped[name] = "nothing says which of this person's eyes it shows"
    if not samples:
        first = next((f" {name}: {reason}." for name, reason in skipped.items()), "")
        raise EdgeIrisError(
            f"{folder} holds no images of eyes as PERSON/left/* and PERSON/right/*.{first}"
        )
    return EyeFolder(sorted(samples, key=lambda s: (s.person, s.eye, s.name)), skipped)


def _with_own_side(image: Placed, path: Path) -> Placed:
    return replace(image, side=side_in_record(path) or image.side) if is_record(path) else image


def _name(shown: str) -> str:
    return printable(shown.partition("/")[2])


def _session(path: Path) -> int | None:
    casia = _CASIA_V1.fullmatch(path.stem)
    return int(casia["session"]) if casia else None


def _named_by_makers(shown: str, path: Path) -> Sample | None:
    below_a_person = PurePosixPath(shown.lower()).parts[2:-1]
    if path.suffix.lower() not in IMAGE_SUFFIXES or {"left", "right"} & set(below_a_person):
        return None
    if upol := _UPOL.fullmatch(path.stem):
        side: Side = "left" if upol["side"].upper() == "L" else "right"
        return Sample(path, _name(shown), upol["person"], side)
    if casia := _CASIA_V1.fullmatch(path.stem):
        return Sample(path, _name(shown), casia["person"], None, _session(path))
    return None
