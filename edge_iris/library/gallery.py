"""Named eyes to search among, as a door does, with no site."""

import json
import math
import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from edge_iris.library.reading import (
    UNREADABLE,
    EyeSource,
    UnusableImage,
    each_image,
    name_of,
    templates_in,
)
from edge_iris.protocol.atomic import write_atomically
from edge_iris.vision import search
from edge_iris.vision.encoding.checked_bytes import unwrapped, wrapped
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.template import EnrolledEye
from edge_iris.vision.matching.same_eye import odd_ones_out
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold

Name = str | int


@dataclass(frozen=True, slots=True)
class Identification:
    """True if someone was recognised.

    For a stranger, `name` is None and `distance` is to the nearest eye. For a picture too poor to
    search with, `refusal` also says why, and `distance` is infinite.
    """

    name: Name | None
    distance: float
    threshold: float
    refusal: str | None = None

    def __bool__(self) -> bool:
        return self.name is not None

    def __repr__(self) -> str:
        figures = f"distance={self.distance:.3f}, threshold={self.threshold:.3f}"
        refusal = f", refusal={self.refusal!r}" if self.refusal else ""
        return f"Identification(name={self.name!r}, {figures}{refusal})"


class Gallery:
    """Enrolled eyes and their names. A person's two eyes may share a name."""

    def __init__(self) -> None:
        self._names: list[Name] = []
        self._eyes: list[EnrolledEye] = []
        self._index: search.Gallery | None = None  # Built at the first search after a change.

    def __len__(self) -> int:
        """The number of eyes."""
        return len(self._eyes)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __repr__(self) -> str:
        return f"Gallery(eyes={len(self)}, names={len(self.names)})"

    @property
    def names(self) -> list[Name]:
        """Each name once, in the order of enrolment."""
        return list(dict.fromkeys(self._names))

    def add(self, name: Name, images: EyeSource | Iterable[EyeSource]) -> None:
        """Enrols one eye from one or more images of it.

        Raises ValueError, and adds nothing, if an image is unusable or they do not all show one
        eye. An entry fused from two eyes could admit both.
        """
        name, listed = _plain(name), list(each_image(images))
        if not listed:
            raise ValueError(f"{name} needs at least one image.")
        labels = [name_of(image, f"image {n}") for n, image in enumerate(listed)]
        (first, *_), *later = map(templates_in, listed, labels)
        # Where a picture shows both eyes, the one that was taken from the first picture is meant.
        nearest = (min(eyes, key=lambda eye: distance(eye.code, first.code)) for eyes in later)
        templates = [first, *nearest]
        if odd := odd_ones_out([template.code for template in templates]):
            raise ValueError(
                f"The images for {name} do not all show one eye. These do not match the rest: "
                f"{', '.join(labels[n] for n in odd)}. Add each eye by itself."
            )
        self._eyes.append(fuse(templates))
        self._names.append(name)
        self._index = None

    def remove(self, name: Name) -> None:
        """Removes every eye of that name, and raises KeyError if there is none."""
        if name not in self:
            raise KeyError(name)
        self._eyes = [eye for own, eye in zip(self._names, self._eyes, strict=True) if own != name]
        self._names = [own for own in self._names if own != name]
        self._index = None

    def identify(self, image: EyeSource) -> Identification:
        """Whose eye this is. Raises UnusableImage only for a file or array that is no image."""
        try:
            probes = templates_in(image)
        except UnusableImage as error:
            if error.reason.startswith(UNREADABLE):
                raise
            return Identification(None, math.inf, threshold(len(self)), error.reason)
        limit = threshold(len(self) * math.ceil(len(probes) / PROBES_PER_ATTEMPT))
        if not self._eyes:
            return Identification(None, math.inf, limit)
        index = self._indexed()
        for probe in probes:
            if found := index.search(probe, limit):
                return Identification(self._names[found.index], found.distance, limit)
        # A search only tells that nobody is within the threshold, and not who comes nearest.
        name, apart = min(self.distances(*probes).items(), key=operator.itemgetter(1))
        return Identification(name if apart <= limit else None, apart, limit)

    def distances(self, *images: EyeSource) -> dict[Name, float]:
        """For each name, the least distance between its eyes and those in the images."""
        least = dict.fromkeys(self._names, math.inf)
        for probe in (each for image in images for each in templates_in(image)):
            by_eye = self._indexed().distances(probe.code).tolist() if self._eyes else []
            for name, apart in zip(self._names, by_eye, strict=True):
                least[name] = min(least[name], apart)
        return least

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file that only its owner can read. It is not encrypted."""
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Raises ValueError if the file is damaged, or is from another version of the pipeline."""
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"Cannot load {os.fspath(path)}. {error}") from None

    def to_bytes(self) -> bytes:
        names = json.dumps(self._names).encode()
        return wrapped("gallery", b"".join([names, b"\n", *(eye.to_bytes() for eye in self._eyes)]))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        names, _, eyes = unwrapped("gallery", data).partition(b"\n")
        gallery = cls()
        gallery._names = json.loads(names)
        if gallery._names:
            size = len(eyes) // len(gallery._names)
            starts = range(0, len(eyes), size)
            gallery._eyes = [EnrolledEye.from_bytes(eyes[at : at + size]) for at in starts]
        return gallery

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        """A pickle is checked as a saved file is."""
        return type(self).from_bytes, (self.to_bytes(),)

    def _indexed(self) -> search.Gallery:
        if self._index is None:
            self._index = search.Gallery.of(self._eyes)
        return self._index


def _plain(name: Name) -> Name:
    """Also takes NumPy's strings and integers, which JSON cannot write."""
    try:
        return str(name) if isinstance(name, str) else operator.index(name)
    except TypeError:
        raise TypeError(f"A name is a string or an integer, not {type(name).__name__}.") from None
