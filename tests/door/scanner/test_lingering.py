"""A photograph left before the camera, scan after scan."""

import cv2
import pytest

from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import TRIES, Lingerers
from edge_iris.door.scanner.visit import NOT_LIVE, attend
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, nobody, simulated_doorway
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser
from tests.door.paired import IDENTITIES, enrolled_eye
from tests.door.scanner.test_visit import side_by_side

ADA, BOB = IDENTITIES["ada"], IDENTITIES["bob"]
PHOTOGRAPH = side_by_side(fakes.paper_print(BOB, 0), nobody)


class Watched:
    """A door that has given up on Bob's photograph."""

    def __init__(self, sight=PHOTOGRAPH, reasons=(NOT_LIVE,)):
        self.camera, self.lingerers, self.searches = SimulatedCamera(sight), Lingerers(), 0
        self._doorway = simulated_doorway(self.camera, 1)
        self._recognise = recogniser(Gallery.of([enrolled_eye("ada"), enrolled_eye("bob")]))
        assert all(self.scan().reason in reasons for _ in range(TRIES))

    def scan(self):
        def counted(probe):
            self.searches += 1
            return self._recognise(probe)

        return attend(self._doorway, counted, CONFIG, Feedback(), lingerers=self.lingerers)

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
    door.camera.sight = side_by_side(fakes.paper_print(BOB, 0), visitors.person(ADA, 0))
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 0
    assert seconds < 5


@pytest.mark.parametrize(("gap", "stands"), [(1.5, 1), (0, -1)], ids=["after it", "beside it"])
def test_the_person_in_the_photograph_is_let_in_once_it_has_gone(gap, stands):
    door = Watched()
    bob = side_by_side(*[visitors.person(BOB, 0), nobody][::stands])
    empty, comes = side_by_side(nobody, nobody), door.camera.now() + gap
    door.camera.sight = lambda seconds, now: (empty if seconds < comes else bob)(seconds, now)
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 1
    assert seconds < 5


def test_one_too_poor_to_search_with_is_ignored_too_but_not_a_good_eye_in_its_place():
    photograph = fakes.paper_print(BOB, 0)
    door = Watched(lambda *when: cv2.blur(photograph(*when), (15, 15)), tuple(Refusal))
    assert [door.scan() for _ in range(3)] == [None] * 3
    door.camera.sight = visitors.person(BOB, 0)
    visit, seconds = door.first_visit()
    assert visit.admitted.index == 1
    assert seconds < 5
