"""Measures whether an iris's texture follows its pupil inward, as tissue does and a print cannot.

One picture is warped onto the other by least squares (after Lucas and Kanade). The warp is a rigid
move, which the limbus pins down, and in each of eight cells a share of the pupil's own move.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.unwrap import smooth_around
from edge_iris.vision.eye import Cutout, Eye, directions

Values = NDArray[np.float32]

_COLUMNS, _SECTORS = 256, 4
_COS, _SIN = directions(_COLUMNS)
# From pupil (0) to limbus (1), and a little beyond.
_DEPTHS = np.linspace(0.12, 1.16, 20, dtype=np.float32)[:, None]
_SLACK = np.maximum(1 - _DEPTHS, 0)  # The share of the pupil's move that an even stretch gives.
_OUTER, _LAST_OF_IRIS = 0.5, 0.88
_SECTOR = (np.arange(_COLUMNS) * _SECTORS / _COLUMNS + 0.5).astype(np.intp) % _SECTORS
_FIRST_GUESSES = np.array([0, 0.5, 1], np.float32)
_ROUNDS = 3
# Shares of an even stretch. An opaque print measures 0, and one that lets two fifths of the iris
# show through up to 0.5, which the inner ring must stop. The outer ring of a real eye moves less
# than rubber would, and seems to move less still where a trace of the mirrored scene lies on it.
_LEAST_INNER, _LEAST_OUTER = 0.55, 0.08
# A change of focus or light shifts the outer ring as if the pupil had moved this many iris radii.
# That is a large share of a small move, so it is asked for as well.
_SEEMING_TRAVEL = 0.002
_LEAST_OF_CELL = 0.65  # Of its ring's least share.
# The lids' shadows and lashes lie still on the top and bottom of the outer ring, and can outweigh
# a faint texture there. Those two cells count only toward their ring.
_CLEAR_OF_LIDS = np.array([[True, True, True, True], [True, False, True, False]])
_LEAST_OF_MOST = 0.4  # The quarter that moves least, against the one that moves most.
_IN_VIEW = 0.1  # Of the best quarter's precision. A quarter with less is behind a lid.
_DOUBT = 2.5  # Standard errors.


@dataclass(frozen=True, slots=True, eq=False)
class TextureStretch:
    """How far the texture moved, where 1 is an even stretch and 0 is not at all.

    Rows are the inner and outer ring, and columns the four quarters. `precisions` are the inverses
    of the shares' variances, and `travel` is how far the pupil's edge moved, in iris radii.
    """

    shares: NDArray[np.float64]
    precisions: NDArray[np.float64]
    travel: float

    @classmethod
    def pooled(cls, stretches: Collection["TextureStretch"]) -> "TextureStretch":
        precisions = np.sum([each.precisions for each in stretches], axis=0)
        moved = np.sum([each.shares * each.precisions for each in stretches], axis=0)
        weights = [each.precisions.sum() for each in stretches]
        travel = float(np.average([each.travel for each in stretches], weights=weights))
        # The pairs share their two earlier pictures, whose noise does not average away.
        return cls(moved / precisions, precisions * min(1, 4 / (len(stretches) + 2)), travel)

    @property
    def rings(self) -> NDArray[np.float64]:
        return np.asarray(np.average(self.shares, axis=1, weights=self.precisions))

    @property
    def _least_by_ring(self) -> NDArray[np.float64]:
        return np.array([_LEAST_INNER, _LEAST_OUTER + _SEEMING_TRAVEL / max(self.travel, 1e-6)])

    @property
    def follows(self) -> bool:
        """Each ring must surely follow, and no cell surely lag: it may be what was recognised.

        A weak reflex leaves every cell in doubt, so the inner quarters must also move alike.
        """
        rings_at_least = self.rings - _DOUBT / np.sqrt(self.precisions.sum(axis=1))
        in_view = self.precisions[0] >= _IN_VIEW * self.precisions[0].max()
        shares, errors = self.shares[0, in_view], self.precisions[0, in_view] ** -0.5
        alike = (shares - errors).min() >= _LEAST_OF_MOST * shares.max()
        return bool(alike and (rings_at_least >= self._least_by_ring).all()) and not self.lags()

    def lags(self) -> bool:
        cells_at_most = self.shares + _DOUBT / np.sqrt(self.precisions)
        lagging = cells_at_most < _LEAST_OF_CELL * self._least_by_ring[:, None]
        return bool(lagging[_CLEAR_OF_LIDS].any())


def measure_stretch(wide: Eye, narrow: Eye) -> TextureStretch:
    """Compares one eye before and after its pupil narrowed."""
    inside, rim = narrow.pupil.points(_COS, _SIN), narrow.iris.points(_COS, _SIN)
    points = inside[:, None] + _DEPTHS * (rim - inside)[:, None]
    wanted, seen = _tones(narrow).sample(*points), _clear(narrow, points)

    # The rings are those of the wide eye, or a strong reflex would carry the border between them
    # inward, and let the moving middle of a patterned lens count for its still rim.
    was, now = (eye.pupil.radius / eye.iris.radius for eye in (wide, narrow))
    cell = _SECTOR + _SECTORS * ((1 - _DEPTHS) * (1 - now) <= (1 - _OUTER) * (1 - was))
    in_cell = np.equal.outer(np.arange(2 * _SECTORS), cell.ravel()).astype(np.float32)

    radius = np.float32(wide.iris.radius)
    centred = (points - _centre(narrow)) * (radius / np.float32(narrow.iris.radius))
    rigid = centred + _centre(wide)
    pull = _SLACK * radius * (_pupil_in_radii(wide) - _pupil_in_radii(narrow))
    tones = _tones(wide)
    weight = seen * _clear(wide, rigid + pull)
    total = smooth_around(weight, (31, 7)) + 1e-3

    def detail(values: Values) -> Values:
        """Without the slow changes of tone that another lamp brings."""
        return np.asarray(values - smooth_around(values * weight, (31, 7)) / total, np.float32)

    def misfit(at: Values) -> Values:
        return detail(wanted - tones.sample(*at))

    costs = [in_cell @ (weight * abs(misfit(rigid + g * pull))).ravel() for g in _FIRST_GUESSES]
    shares = _FIRST_GUESSES[np.argmin(costs, axis=0)]
    slopes = _slopes(tones)
    for _ in range(_ROUNDS):
        at = rigid + shares[cell] * pull
        error = misfit(at)
        across, down = (detail(slope.sample(*at)) for slope in slopes)
        x, y = centred / radius
        moves = np.reshape([across, down, across * x + down * y, down * x - across * y], (4, -1))
        terms = np.vstack([moves, in_cell * (across * pull[0] + down * pull[1]).ravel()])
        usual = 2 * np.vdot(weight, abs(error)) / (weight.sum() + 1) + 1e-6
        weighted = terms * (weight / (1 + (error / usual) ** 2)).ravel()
        normal = weighted @ terms.T + 1e-4 * np.eye(len(terms))
        step = np.linalg.solve(normal, weighted @ error.ravel())
        right, lower, grow, turn = step[:4].astype(np.float32)
        rigid = rigid + np.stack([right + grow * x - turn * y, lower + grow * y + turn * x])
        shares = shares + step[4:].astype(np.float32)

    variances = np.diag(np.linalg.inv(normal))[4:] * usual**2
    by_cell = shares.reshape(2, -1).astype(np.float64), 1 / variances.reshape(2, -1)
    return TextureStretch(*by_cell, was - now)


def _centre(eye: Eye) -> Values:
    return np.array([[[eye.iris.x]], [[eye.iris.y]]], np.float32)


def _pupil_in_radii(eye: Eye) -> Values:
    """The pupil's outline as a circle, from the iris's centre."""
    circle = replace(eye.pupil, stretch=0.0, shear=0.0).points(_COS, _SIN)
    return np.asarray((circle[:, None] - _centre(eye)) / eye.iris.radius, np.float32)


def _clear(eye: Eye, points: Values) -> Values:
    """1 where nothing hides the iris. The limbus counts as clear where the iris beside it is."""
    clear = (eye.visible.sample(*points) > 0.8).astype(np.float32)
    of_iris = np.count_nonzero(_DEPTHS <= _LAST_OF_IRIS)
    clear[of_iris:] = clear[of_iris - 1]
    return np.asarray(cv2.erode(clear, np.ones((3, 9), np.uint8)), np.float32)


def _tones(eye: Eye) -> Cutout:
    logs = cv2.log(np.maximum(eye.detail.values, 0) + 4)
    return replace(eye.detail, values=np.asarray(cv2.GaussianBlur(logs, (0, 0), 1.3), np.float32))


def _slopes(tones: Cutout) -> list[Cutout]:
    """Along x and y, for each pixel of the frame."""
    scale = len(tones.values) / tones.side / 2
    return [
        replace(tones, values=np.asarray(cv2.Sobel(tones.values, -1, *way, None, 1, scale)))
        for way in ((1, 0), (0, 1))
    ]
