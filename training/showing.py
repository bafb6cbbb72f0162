"""The changes made to an iris's strips each time that the coder is shown them."""

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, clouds
from edge_iris.vision.encoding.coder import coder_input
from edge_iris.vision.encoding.unwrap import ROWS, strip_of
from training import overlays
from training.optics import Rng, spread
from training.strips import View


def show_coder(views: list[View], rng: Rng) -> tuple[np.ndarray, ...]:
    """Each view's maps, its roll to upright, whether it was mirrored, and its rows' cover of print.

    Mirrored views teach the coder that a mirror image has the mirrored code, by which enrolment
    knows a flipped copy.
    """
    mirrored, lashes = rng.uniform(size=len(views)) < 0.5, rng.uniform() < 0.4
    noise = spread(rng, 0.006, 0.03) if rng.uniform() < 0.3 else 0
    maps, printed = [], np.zeros((len(views), ROWS), np.float32)
    for number, (view, mirror) in enumerate(zip(views, mirrored, strict=True)):
        fine, visibility, places = (
            each.astype(np.float32) for each in (view.fine, view.visibility, view.places)
        )
        fine = _deformed(fine, rng)
        if rng.uniform() < 0.11:
            visible = cv2.resize(visibility, fine.shape[::-1])
            fine, ring = overlays.under_print(fine, places, visible, rng)
            printed[number] = ring.reshape(ROWS, -1).mean(axis=1)
        if lashes:
            fine = overlays.under_lashes(fine, places, rng)
        if rng.uniform() < 0.14:
            fine = overlays.mirroring(fine, places, rng)
        if noise:
            fine = np.maximum(fine + noise * overlays.noise(places, view.iris_radius, rng), 0)
        if mirror:
            fine, visibility = (np.roll(a[:, ::-1], a.shape[1] // 2, 1) for a in (fine, visibility))
        maps.append(coder_input(strip_of(fine, visibility, 100, view.dilation)))
    return np.stack(maps), np.array([view.upright for view in views]), mirrored, printed


def _deformed(fine: Field, rng: Rng) -> Field:
    """A real iris does not stretch quite like rubber."""
    rows, columns = np.indices(fine.shape, np.float32)
    rows += rng.normal(0, 1) * np.sin(rows[:, :1] * np.float32(np.pi / len(rows)))
    rows += 0.4 * clouds(rng, fine.shape, 40)
    columns += 0.65 * clouds(rng, fine.shape, 40)
    # A smoother interpolation would blur the noise, and the coder would never meet it sharp.
    warped = cv2.remap(fine, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.maximum(warped, 0)
