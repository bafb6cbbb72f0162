from functools import cache
from itertools import count

from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.tracking.guided_capture import GuidedCapture, Prompt, Stage
from tests.vision.rendered import picture


@cache
def shot(eye):
    image = picture(eye)
    return read_eye(image), lambda across, down: image


def show(capture, eye, clock, *, until):
    """The prompts given while that eye is shown, ten frames a second, until the left's stage."""
    prompts = []
    while capture.stages["left"] is not until:
        prompts.append(capture.see(next(clock), [shot(eye)[0]], [shot(eye)]).prompt)
        assert len(prompts) < 500
    return list(dict.fromkeys(prompts))


def test_an_eye_is_taken_then_tried_afresh_and_is_not_taken_for_the_other():
    capture, clock = GuidedCapture(), count(step=0.1)
    assert show(capture, 1, clock, until=Stage.PASSED) == [Prompt.SHOW_EYE, Prompt.LEAN_BACK]
    assert {side: len(eye.kept) for side, eye in capture.passed.items()} == {"left": 5}
    assert capture.side == "right"
    assert capture.see(next(clock), [shot(1)[0]], [shot(1)]).prompt is Prompt.OTHER_EYE


def test_images_that_fail_every_fresh_try_are_dropped_and_nothing_more_is_taken_unasked():
    capture, clock = GuidedCapture(), count(step=0.1)
    show(capture, 1, clock, until=Stage.LEANING_BACK)
    show(capture, 2, clock, until=Stage.FAILED)
    assert (capture.passed, capture.eyes["left"].kept, capture.side) == ({}, [], None)
