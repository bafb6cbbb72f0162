"""A camera's frame, of which a visit reads only small regions."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Boundary, Eye
from edge_iris.vision.segmentation.locate import shrink

Grey = NDArray[np.uint8]

_LEAST_SIDE = 8


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle of a frame's pixels, read as one pixel for each square of `step` by `step`."""

    left: int
    top: int
    width: int
    height: int
    step: int = 1

    @classmethod
    def whole(cls, shape: tuple[int, ...], step: int = 1) -> "Region":
        return cls(0, 0, shape[1] // step * step, shape[0] // step * step, step)

    @classmethod
    def around(cls, iris: Boundary, across: float, down: float, shape: tuple[int, ...]) -> "Region":
        """The part of a frame that lies within so many iris radii of the iris's centre."""

        def span(centre: float, radii: float, extent: int) -> tuple[int, int]:
            first = min(max(0, round(centre - radii * iris.radius)), extent - _LEAST_SIDE)
            return first, max(min(extent, round(centre + radii * iris.radius)) - first, _LEAST_SIDE)

        (left, width), (top, height) = span(iris.x, across, shape[1]), span(iris.y, down, shape[0])
        return cls(left, top, width, height)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height // self.step, self.width // self.step

    @property
    def slices(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.height, self.left : self.left + self.width]

    def holds(self, other: "Region") -> bool:
        return all(
            outer.start <= inner.start and inner.stop <= outer.stop
            for outer, inner in zip(self.slices, other.slices, strict=True)
        )

    def local(self, boundary: Boundary) -> Boundary:
        """A boundary of the frame, in this region's own pixels."""
        return replace(boundary, x=boundary.x - self.left, y=boundary.y - self.top)


class FramePicture(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...

    def read(self, region: Region, /) -> Grey: ...


@dataclass(frozen=True, slots=True)
class WholePicture:
    pixels: Grey

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    def read(self, region: Region) -> Grey:
        """A copy, so that whoever keeps it does not keep the whole frame in memory."""
        part = self.pixels[region.slices]
        return shrink(part, region.step) if region.step > 1 else part.copy()


class Exposure(Protocol):
    """A picture, and the gain that it was taken at."""

    @property
    def picture(self) -> FramePicture: ...

    @property
    def gain(self) -> float: ...


def moved(eye: Eye, right: float, down: float) -> Eye:
    pupil, iris = (replace(at, x=at.x + right, y=at.y + down) for at in (eye.pupil, eye.iris))
    detail, visible = (
        replace(cutout, left=cutout.left + round(right), top=cutout.top + round(down))
        for cutout in (eye.detail, eye.visible)
    )
    return replace(eye, pupil=pupil, iris=iris, detail=detail, visible=visible)
