import time
from itertools import permutations

import pytest

from edge_iris.site.doors.pairing import pair, saved_config
from edge_iris.site.doors.status import Doubt
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.people.editing import revoke
from tests.site.doors.doorside import standing

SETTLED = ("up to date", set(), None)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_sticks_in_any_order_leave_the_doors_last_word(site, front, order):
    sticks = [front.plug(front.stick(site), "first")]
    revoke(site, "bob")
    sticks += [front.plug(front.stick(site), "second"), front.plug(config="third")]
    for number in (*order, 0):
        read_folder(site, sticks[number])
    assert front.admits() == {"ada"}
    assert (standing(site), saved_config(site, "front")) == (SETTLED, "third")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_door_whose_clock_goes_back_keeps_its_order(site, front, monkeypatch, order):
    sticks = []
    for now, text in ((1.7e9, "first"), (1.6e9, "second")):
        with monkeypatch.context() as clock:
            clock.setattr(time, "time", lambda now=now: now)
            sticks.append(front.plug(config=text))
    for number in order:
        read_folder(site, sticks[number])
    assert saved_config(site, "front") == "second"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_old_bundle_on_a_new_sd_card_is_warned_of_until_a_new_one_is_in(site, front, order):
    old_key, old = site.door_key("front"), front.stick(site)
    revoke(site, "bob")
    sticks = [front.plug(front.stick(site))]
    front.new_sd_card(old_key)
    sticks.append(front.plug(old))
    for number in order:
        read_folder(site, sticks[number])
    assert front.admits() == {"ada", "bob"}
    assert standing(site) == ("exported, not confirmed", {"bob"}, Doubt.SD_CARDS)
    front.update(site)
    assert (front.admits(), standing(site)) == ({"ada"}, SETTLED)


def test_a_key_file_written_again_refuses_older_bundles_on_a_new_sd_card(site, front):
    old = front.stick(site)
    revoke(site, "bob")
    last = front.update(site)
    front.new_sd_card(pair(site, "front").key)
    read_folder(site, front.plug(old))
    assert "older" in front.problems[0]
    assert standing(site)[0] == "exported, not confirmed"
    read_folder(site, front.plug(last))
    assert (front.admits(), standing(site)) == ({"ada"}, SETTLED)
