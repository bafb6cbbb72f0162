"""A photograph left before the camera, scan after scan."""

import pytest

from edge_iris.door.policy.attempts import SECONDS_PER_GUESS
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import TRIES, Lingerers
from edge_iris.door.scanner.visit import NOT_LIVE, Lookup
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import SimulatedCamera, nobody, simulated_doorway
from edge_iris.vision.refusal import Refusal
from tests.door.paired import IDENTITIES
from tests.door.scanner.visiting import (
    ON_THE_LEFT,
    ada_and_bob,
    blurred,
    changing,
    side_by_side,
    visit_at,
)

ADA, BOB = IDENTITIES["ada"], IDENTITIES["bob"]
PHOTOGRAPH = fakes.paper_print(BOB, 0)


class Watched:
    """A door that has given up on Bob's photograph."""

    def __init__(self, sight=PHOTOGRAPH, reasons=(NOT_LIVE,)):
        self.camera, self.lingerers, self.searches = SimulatedCamera(sight), Lingerers(), 0
        self._doorway = simulated_doorway(self.camera, 1)
        self._recognise = ada_and_bob().recognise
        assert all(self.scan().reason in reasons for _ in range(TRIES))
        # The policy pauses after a failure, in which a pupil that saw the white LED widens again.
        self._doorway.rest(SECONDS_PER_GUESS, Feedback())

    def scan(self):
        def counted(probe):
            self.searches += 1
            return self._recognise(probe)

        return visit_at(self._doorway, Lookup(counted), lingerers=self.lingerers)

    def first_visit(self):
        """The next attempt, and how long it was in coming to its end."""
        began = self.camera.now()
        visit = next(filter(None, (self.scan() for _ in range(8))))
        return visit, self.camera.now() - began


def test_it_is_ignored_without_searching_while_another_eye_is_let_in():
    door = Watched()
    searches = door.searches
    assert [door.scan() for _ in range(5)] == [None] * 5
    assert door.searches == searches
    door.camera.sight = side_by_side(visitors.one_eye(ADA, 0, head=ON_THE_LEFT), PHOTOGRAPH)
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 0
    assert seconds < 5


@pytest.mark.parametrize(
    ("gap", "head"), [(1.5, None), (0, ON_THE_LEFT)], ids=["after it", "beside it"]
)
def test_the_person_in_the_photograph_is_let_in_once_it_has_gone(gap, head):
    door = Watched()
    bob = visitors.one_eye(BOB, 0, head=head)
    door.camera.sight = changing(door.camera.now() + gap, nobody, bob)
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 1
    assert seconds < 5


def test_one_too_poor_to_search_with_is_ignored_too_but_not_a_good_eye_in_its_place():
    photograph = fakes.paper_print(BOB, 0)
    door = Watched(blurred(photograph), tuple(Refusal))
    assert [door.scan() for _ in range(3)] == [None] * 3
    door.camera.sight = visitors.person(BOB, 0)
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 1
    assert seconds < 5
