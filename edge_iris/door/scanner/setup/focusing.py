"""Sweeps the lens on an eye. Its scale is not true dioptres, and at 3 off nobody matches."""

from collections.abc import Callable

import numpy as np

from edge_iris.door.calibration import Focus, stored_focus
from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.scanner.doorway import Doorway, open_doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import read_eye

FURTHEST, NEAREST = 0.0, 15.0  # A Camera Module 3's lens stops at these positions.
_COARSE_STEP, _FINE_STEP = 1.5, 0.5
_FINE_REACH = 1.5
_FINE_SWEEPS = 4
_SETTLING_SECONDS = 0.35  # A control takes some frames to reach the lens, which then rings.
_PEAK = 0.85  # Share of the best sharpness.


def open_in_focus(config: Config, factory: Callable[[Config], Doorway] | None = None) -> Doorway:
    doorway = (factory or open_doorway)(config)
    if focus := stored_focus(config):
        use_focus(doorway, focus)
    return doorway


def use_focus(doorway: Doorway, focus: Focus) -> None:
    doorway.camera.set_lens(focus.lens_position)
    doorway.iris_pixels = focus.iris_pixels


def sweep_lens(doorway: Doorway, feedback: Feedback) -> float | None:
    """Leaves the lens where an eye is sharpest, and returns that. None if no eye stayed."""
    best = _sharpest(doorway, feedback, FURTHEST, NEAREST, _COARSE_STEP)
    # Again while the best lies off the middle: the eye may have come late, or been settling.
    for _ in range(_FINE_SWEEPS):
        if (middle := best) is None:
            return None
        span = max(middle - _FINE_REACH, FURTHEST), min(middle + _FINE_REACH, NEAREST)
        best = _sharpest(doorway, feedback, *span, _FINE_STEP)
        if best is not None and abs(best - middle) <= _FINE_STEP:
            doorway.camera.set_lens(best)
            doorway.rest(_SETTLING_SECONDS, feedback)
            return best
    return None


def _sharpest(
    doorway: Doorway, feedback: Feedback, first: float, last: float, step: float
) -> float | None:
    """The middle of the sharpest positions, since the top is flat and a head sways."""
    positions = np.arange(first, last + step / 2, step)
    sharpness = np.array([_sharpness_at(doorway, feedback, float(at)) for at in positions])
    weights = np.maximum(sharpness - _PEAK * sharpness.max(), 0)
    return round(float(np.average(positions, weights=weights)), 1) if weights.any() else None


def _sharpness_at(doorway: Doorway, feedback: Feedback, position: float) -> float:
    """The better of two frames, since one may catch a blink or a dead lamp."""
    doorway.camera.set_lens(position)
    doorway.rest(_SETTLING_SECONDS, feedback)
    best = 0.0
    for lamp in Lamp:
        frame = doorway.still(lamp, feedback)
        reading = read_eye(frame.image)
        doorway.meter(frame, reading.eye if reading else None)
        if reading and reading.quality.is_eye:  # Not a knob on the wall behind.
            feedback.guide(Cue.HOLD_STILL)
            best = max(best, reading.quality.sharpness)
    return best
