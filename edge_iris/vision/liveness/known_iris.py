"""Whether the iris under test is still the recognised one: by its code, and cheaply in between."""

from dataclasses import replace

import numpy as np

from edge_iris.vision.encoding.iris_code import IrisCode, best_shift, distance, inner_distance
from edge_iris.vision.eye import Boundary
from edge_iris.vision.threshold import distance_at, evidence_of, threshold
from edge_iris.vision.tracking.alignment import align, detail_of, patch_of, patch_points
from edge_iris.vision.tracking.picture import Grey
from edge_iris.vision.tracking.shots import EyeShot
from edge_iris.vision.tracking.tones import Light

LEAST_LIKENESS = 0.3

_LEAST_EVIDENCE = evidence_of(distance_at(1e-4))
_SURE_EVIDENCE = evidence_of(threshold(1))
_LEAST_INNER_EVIDENCE = 3.0  # A stranger's inner iris shows this once in 700 times.
_LEAST_INNER_SHARE = 0.4  # Of the whole iris's evidence.
_SECTORS = 8
_HALVES = np.stack([np.roll(np.arange(_SECTORS) < _SECTORS // 2, n) for n in range(_SECTORS)])
_HALF_IN_VIEW, _LEAST_OF_BEST_HALF = 0.5, 0.33
_CLEAR_OF_PUPIL = 0.12  # Iris radii. Every eye has the pupil's edge.
_BOLD = 2.0  # Times the usual detail: a glint or a lash, which must not outweigh the texture.


def is_wholly(code: IrisCode, enrolled: IrisCode, recognised: IrisCode) -> bool:
    """Whether all of an iris is the enrolled one, so that the part that moves is not a forger's."""
    whole = evidence_of(distance(code, enrolled))
    if whole < _LEAST_EVIDENCE:
        return False
    # A forger's own eye may match that weakly, but it cannot also match the print that was shown.
    if whole < _SURE_EVIDENCE and evidence_of(distance(code, recognised)) < _SURE_EVIDENCE:
        return False
    # Through a wide hole in a print, only the rim matches.
    inner = evidence_of(inner_distance(code, enrolled))
    if inner < max(_LEAST_INNER_EVIDENCE, _LEAST_INNER_SHARE * whole):
        return False
    # Beside half a print, only one side does.
    products = np.roll(code.signs(), best_shift(code, enrolled), axis=-1) * enrolled.signs()
    by_sector = products.reshape(-1, _SECTORS, products.shape[-1] // _SECTORS)
    surplus, compared = (_HALVES @ each.sum(axis=(0, 2)) for each in (by_sector, abs(by_sector)))
    in_view = compared >= _HALF_IN_VIEW * compared.max()
    agreement = surplus[in_view] / compared[in_view]
    return bool(agreement.min() >= _LEAST_OF_BEST_HALF * agreement.max())


class KnownIris:
    """The texture of an iris in one shot whose code matched the enrolled eye."""

    def __init__(self, shot: EyeShot, gain: float) -> None:
        self.shot = shot
        eye = shot.reading.eye
        self._patch, self._gain = patch_of(shot.image, shot.iris), gain
        self._scene = shot.subtraction.scene() if shot.subtraction else np.float32(0)
        x, y = patch_points(eye.iris)
        beyond_pupil = np.hypot(x - eye.pupil.x, y - eye.pupil.y) - eye.pupil.radius
        clear = (eye.visible.sample(x, y) > 0.8) & (
            beyond_pupil > _CLEAR_OF_PUPIL * eye.iris.radius
        )
        # Each side must be alike, because a print may be half the owner's and half the forger's.
        self._sides = [np.flatnonzero(clear & side) for side in (x < eye.iris.x, x >= eye.iris.x)]
        self._texture = self._textures(self._patch, gain)

    def find(self, image: Grey, gain: float, near: Boundary) -> tuple[Boundary, float]:
        """Where the iris is in another image, and how alike it is there, from -1 to 1."""
        near = replace(near, radius=self.shot.iris.radius)
        found = align(self._patch, image, near, self._gain / gain)
        seen = self._textures(found.patch, self._gain)
        return found.iris, min(float(a @ b) for a, b in zip(self._texture, seen, strict=True))

    def _textures(self, patch: Light, gain: float) -> list[Light]:
        detail = detail_of(patch - self._scene * np.float32(gain)).ravel()
        textures = []
        for side in self._sides:
            values = detail[side]
            most = _BOLD * np.abs(values).sum() / (len(values) + 1)
            values = np.minimum(np.maximum(values, -most), most)
            textures.append(values / (np.sqrt(values @ values) + 1e-9))
        return textures
