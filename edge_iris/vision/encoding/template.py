"""What recognition keeps of one image, and of one enrolled eye."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.checked_bytes import unwrapped, wrapped
from edge_iris.vision.encoding.glcm_vector import TILE_SHAPE, VECTOR_LENGTH, vectors_at_every_tilt
from edge_iris.vision.encoding.iris_code import CODE_FIELDS, IrisCode, code_of

CENTROIDS = 2
CENTROID_SCALE = 400  # A unit vector's entries, times this, fill a signed byte.

_TEMPLATE_RECORD = np.dtype([*CODE_FIELDS, ("tiles", "<f4", TILE_SHAPE)])
EYE_RECORD = np.dtype([*CODE_FIELDS, ("centroids", "i1", (CENTROIDS, VECTOR_LENGTH))])

EyeRecords = NDArray[np.void]  # Of EYE_RECORD.


@dataclass(frozen=True, slots=True, eq=False, repr=False)  # Arrays have no use for either.
class Template:
    """One image's iris code and GLCM features."""

    code: IrisCode
    tiles: NDArray[np.float32]

    @property
    def vectors(self) -> NDArray[np.float32]:
        """The GLCM vector at each tilt of the head; the middle one is upright."""
        return vectors_at_every_tilt(self.tiles)

    def to_bytes(self) -> bytes:
        fields = *self.code.fields, self.tiles
        return wrapped("template", np.array(fields, _TEMPLATE_RECORD).tobytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        """Raises ValueError if the bytes are damaged, or from another version of the pipeline."""
        (record,) = np.frombuffer(unwrapped("template", data), _TEMPLATE_RECORD)
        return cls(code_of(record), record["tiles"])

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        """A pickle is checked as the bytes are."""
        return Template.from_bytes, (self.to_bytes(),)


@dataclass(frozen=True, slots=True)
class EnrolledEye:
    """One code fused from an eye's images, and the k-means centroids of their GLCM vectors."""

    code: IrisCode
    centroids: NDArray[np.int8]

    def to_bytes(self) -> bytes:
        return np.array((*self.code.fields, self.centroids), EYE_RECORD).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "EnrolledEye":
        (record,) = np.frombuffer(data, EYE_RECORD)
        return cls(code_of(record), record["centroids"])


def records_of(eyes: Iterable[EnrolledEye]) -> EyeRecords:
    return np.frombuffer(b"".join(eye.to_bytes() for eye in eyes), EYE_RECORD)
