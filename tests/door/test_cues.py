from edge_iris.door.cues import RHYTHMS, Cue, CuePlayer


def light(player, start, beats):
    moments = (start + 0.05 + beat / 10 for beat in range(beats))
    return "".join("#" if player.light_and_buzzer(now)[0] else "." for now in moments)


def test_each_cue_can_be_told_by_the_light_alone_and_by_the_buzzer_alone():
    assert len({RHYTHMS[cue].light for cue in Cue}) == len(Cue)
    for_visitors = [Cue.CLOSER, Cue.FURTHER, Cue.HOLD_STILL, Cue.GRANTED, Cue.REFUSED]
    assert len({RHYTHMS[cue].buzzer.rstrip(".") for cue in for_visitors}) == len(for_visitors)
    assert all(len(rhythm.light) == len(rhythm.buzzer) for rhythm in RHYTHMS.values())


def test_a_cue_plays_once_and_fades():
    player = CuePlayer()
    player.play(Cue.CLOSER, 7)
    assert light(player, 7, 20) == "#####" + "." * 15


def test_repeating_a_cue_keeps_its_rhythm():
    player = CuePlayer()
    assert player.play(Cue.CLOSER, 7)
    assert not player.play(Cue.CLOSER, 7.7)
    assert light(player, 7.7, 10) == "...#####.."
