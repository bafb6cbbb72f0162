import random
from collections import Counter
from functools import cache

import pytest

from edge_iris.vision.liveness import glint_sequence
from edge_iris.vision.liveness.glint_sequence import Challenge, Lamp, Liveness, glint_jump
from tests.vision.corneas import drawn_cornea

LEFT, RIGHT = Lamp.LEFT, Lamp.RIGHT
# The visitor's left is the picture's right.
UNDER = {LEFT: drawn_cornea((0.17, 0)), RIGHT: drawn_cornea((-0.17, 0))}
WINDOW = (0.0, -0.3)


def play(lamps, show):
    """The verdict, and the number of frames that it took."""
    challenge = Challenge()
    for step, lamp in enumerate(lamps):
        challenge = challenge.after(lamp, show(step, lamp))
        if challenge.liveness is not Liveness.UNDECIDED:
            break
    return challenge.liveness, step + 1


def random_lamps(seed):
    return random.Random(seed).choices(list(Lamp), k=70)


@pytest.mark.parametrize(
    ("before", "after", "jump"),
    [
        ([(-0.17, 0)], [(0.17, 0)], 0.34),
        ([(0.4, 0.2)], [(0.1, 0.2)], -0.3),
        ([(-0.17, 0), WINDOW], [(0.17, 0), WINDOW], 0.34),
        ([(-0.17, 0), (0.17, 0.06)], [(0.17, 0), (0.17, 0.06)], 0.34),
        ([(0.17, 0), WINDOW], [(0.24, 0), (0.07, -0.3)], 0),
        ([(-0.2, 0), (0.2, 0.05)], [(0.25, 0), (0.25, 0.1)], 0.45),
        ([(0.17, 0)], [(0.17, 0), (-0.17, 0)], 0),
        ([(-0.5, 0)], [(0.5, 0)], 0),
        ([(-0.15, -0.2)], [(0.15, 0.2)], 0),
    ],
    ids=[
        "right",
        "gaze aside",
        "window",
        "onto a window",
        "gaze",
        "gaze and window",
        "gloss",
        "too far",
        "too steep",
    ],
)
def test_the_jump_between_two_frames(before, after, jump):
    assert glint_jump(drawn_cornea(*before), drawn_cornea(*after)) == pytest.approx(jump, abs=0.02)


def test_frames_that_offer_both_answers_give_neither():
    assert glint_jump(drawn_cornea((0, 0)), drawn_cornea((-0.3, 0), (0.3, 0))) is None


def test_a_live_eye_passes_in_nineteen_frames():
    assert play(random_lamps(1), lambda _, lamp: UNDER[lamp]) == (Liveness.LIVE, 19)


def test_a_blink_costs_its_frames_and_one_miss():
    blinking = play(random_lamps(1), lambda step, lamp: None if 5 <= step < 9 else UNDER[lamp])
    assert blinking == (Liveness.LIVE, 19 + 4 + 1 + 3)


@pytest.mark.parametrize("lamps", [[LEFT] * 70, [LEFT] * 30 + [RIGHT] * 40])
def test_a_still_picture_fails_even_the_sequences_that_suit_it(lamps):
    assert play(lamps, lambda *_: UNDER[LEFT])[0] is not Liveness.LIVE


@pytest.mark.parametrize("seed", range(10))
def test_fakes_fail(seed):
    lamps = random_lamps(seed)

    def shade_and_screen(step, lamp):
        """Guesses, and shades the other lamp so that a wrong guess is never seen."""
        guess = LEFT if step // 4 % 2 else RIGHT
        return UNDER[guess] if lamp is guess else None

    def one_frame_late(step, _):
        return UNDER[lamps[step - 1]]

    for fake in (shade_and_screen, one_frame_late, lambda _, lamp: UNDER[Lamp(-lamp)]):
        assert play(lamps, fake)[0] is Liveness.NOT_LIVE


def test_an_eye_without_glints_is_given_up_after_about_a_second():
    assert play(random_lamps(1), lambda *_: drawn_cornea()) == (Liveness.NOT_LIVE, 25)


def test_a_guess_passes_less_than_once_in_50_000_however_long_it_may_try(monkeypatch):
    """Exact, over every sequence, for a guesser who always learns the last lamp."""
    monkeypatch.setattr(glint_sequence, "glint_jump", cache(glint_jump))
    chances, passed = Counter({(0, 0): 1.0}), 0.0
    for _ in range(30 * 14):  # The longest visit that can be configured.
        chances, before = Counter(), chances
        for (score, jumps), chance in before.items():
            for lamp in Lamp:
                tally = Challenge(score, jumps, lamp=LEFT, cornea=UNDER[LEFT])
                after = tally.after(lamp, UNDER[RIGHT])
                if after.liveness is Liveness.LIVE:
                    passed += chance / 2
                elif after.liveness is Liveness.UNDECIDED:
                    chances[after.score, min(after.jumps, 9)] += chance / 2
    assert 2**-18 < passed < 1 / 50_000
