"""What `aim` shows of one moment at the camera. Light to import: the command only draws it."""

from msgspec import Struct


class Thumbnail(Struct, frozen=True):
    width: int
    greys: bytes  # Row after row.


class EyeMeasures(Struct, frozen=True):
    x: float  # Shares of the frame's width and height, from its top left corner.
    y: float
    iris_pixels: int
    sharpness: float
    brightness: float  # The iris's mean grey level.
    glints: dict[str, bool]  # By lamp.
    mirrored: float  # The contrast of a scene in the cornea, as a share of the lit iris's light.
    refusal: str | None


class Glimpse(Struct, frozen=True, tag=True):
    """`pictures` has the frame and, with an eye, that eye lit and unlit."""

    pictures: list[Thumbnail]
    wanted_iris_pixels: int
    gain: float
    eye: EyeMeasures | None
    advice: str
