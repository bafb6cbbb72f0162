"""Sweeps the lens on an eye. Its scale is not true dioptres, and at 3 off nobody matches."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edge_iris.door.calibration import stored_focus
from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.scanner.doorway import Doorway, open_doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.watch import Watch, views

FURTHEST, NEAREST = 0.0, 15.0  # A Camera Module 3's lens stops at these positions.
_COARSE_STEP, _FINE_STEP = 1.5, 0.5
_FINE_REACH = 1.5
_FINE_SWEEPS = 4
_SETTLING_SECONDS = 0.35  # A control takes some frames to reach the lens, which then rings.
_LOOKING_SECONDS = 0.35  # Long enough for a few glances, since one may catch a blink.
_PEAK = 0.85  # Share of the best sharpness.


def open_in_focus(config: Config, factory: Callable[[Config], Doorway] | None = None) -> Doorway:
    doorway = (factory or open_doorway)(config)
    if focus := stored_focus(config):
        doorway.use_focus(focus)
    return doorway


def watch_with_lens_held(doorway: Doorway) -> Watch:
    return Watch(replace(doorway.optics, can_focus=False))


def sweep_lens(doorway: Doorway, feedback: Feedback) -> float | None:
    """Leaves the lens where an eye is sharpest, and returns that. None if no eye stayed."""
    best = _sharpest(doorway, feedback, FURTHEST, NEAREST, _COARSE_STEP)
    # The eye may have come late or been settling, so sweep again while the best is off the middle.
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
    doorway.camera.set_lens(position)
    doorway.rest(_SETTLING_SECONDS, feedback)
    seen = views(doorway, watch_with_lens_held(doorway), feedback, _LOOKING_SECONDS)
    sharpness = [reading.quality.sharpness for view in seen for reading in view.readings]
    if sharpness:
        feedback.guide(Cue.HOLD_STILL)
    return max(sharpness, default=0.0)
