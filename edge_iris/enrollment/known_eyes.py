"""Everybody's eyes, for asking whether a new one is enrolled already under another name."""

from collections.abc import Sequence
from itertools import compress, islice

from edge_iris.site.gallery.eyes import images_of, refused_eyes
from edge_iris.site.gallery.stored_eye import templates_in
from edge_iris.site.site import Site
from edge_iris.site.store.eyes import count, person_of, templates_after
from edge_iris.vision import pipeline_version
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.encoding.template import EnrolledEye, records_of
from edge_iris.vision.matching.lookalikes import TURNED_VIEWS, LookalikeIndex, turned_onto
from edge_iris.vision.matching.tightening import still_matching
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import distance_at, threshold

_EYES_AT_ONCE = 512
# Under a reflection, refusing a new eye is a safer mistake than giving a known one a second name.
_WRONG_REFUSAL_RATE = 0.01
_MOST_MATCHES, _LATEST_EYES = 12, 12  # A match is weighed against the pairs among these.


class KnownEyes:
    """Grows with the site, and also holds the eyes that no door gets."""

    def __init__(self, site: Site, expected_new: int) -> None:
        self._site = site
        self._index = LookalikeIndex()
        self._eyes: list[tuple[int, EnrolledEye]] = []  # Each with its id, in the index's order.
        self._newest = 0
        self._expected = count(site.database) + expected_new
        # Nothing at all may be readable in these files, so they are known by their SHA-256.
        self.files_of_refused_eyes = {
            image.record.sha256: person.id
            for person, eye in refused_eyes(site)
            for image in images_of(site, person.id, eye)
        }
        self.catch_up()

    def catch_up(self) -> None:
        """Takes in the eyes that this or any other program has stored since the last call."""
        site, version = self._site, pipeline_version.PIPELINE_VERSION
        with site.reading():
            while rows := templates_after(site.database, self._newest, version, _EYES_AT_ONCE):
                for number, person, stored in rows:
                    self._newest = number
                    opened = site.cipher_of(person).decrypt(stored, f"eye {number}")
                    for eye in templates_in(opened):
                        self._index.add(eye.code)
                        self._eyes.append((number, eye))

    def owners(self, code: IrisCode, ignored: set[int]) -> tuple[list[int], bool]:
        """The ids of the people who have this eye, and whether it had to be mirrored or turned.

        Eyes whose ids are `ignored` do not count.
        """
        shortlists = self._index.search(code)
        if found := self._matching(code, shortlists.upright, self._expected, ignored):
            return found, False
        chances = self._expected * TURNED_VIEWS  # Each view is one more chance to err.
        for place in shortlists.turned:
            other = self._eyes[place][1].code
            if distance(view := turned_onto(code, other), other) <= threshold(chances):
                found += self._matching(view, self._index.search(view).upright, chances, ignored)
        return found, True

    def _matching(
        self, code: IrisCode, shortlist: Sequence[int], chances: int, ignored: set[int]
    ) -> list[int]:
        """The owners of the shortlisted eyes that a door would take `code` for, closest first."""
        if not (listed := [self._eyes[place] for place in shortlist]):
            return []
        limit, lenient = threshold(chances), distance_at(_WRONG_REFUSAL_RATE / chances)
        distances = Gallery(records_of(eye for _, eye in listed)).distances(code)
        near = ((distances[n], *listed[n]) for n in distances.argsort() if distances[n] <= lenient)
        closest = list(islice((each for each in near if self._owner(each[1])), _MOST_MATCHES))
        if not closest or closest[0][0] > limit:
            return []
        matched = {number for _, number, _ in closest}
        latest = dict(self._eyes[-_LATEST_EYES:])
        others = [eye for n, eye in latest.items() if n not in matched and self._owner(n)]
        hold = still_matching(code, [eye for _, _, eye in closest], others, lenient)
        held = list(compress(closest, hold))
        # Where a reflection made all the matches, it may also have hidden the true one.
        sure = [each for each in held if each[0] <= limit] or held
        return [self._owner(number) for _, number, _ in sure if number not in ignored]

    def _owner(self, eye: int) -> int:
        """0 for an eye that has since been replaced or deleted."""
        return person_of(self._site.database, eye) or 0
