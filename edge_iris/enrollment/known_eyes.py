"""Everybody's eyes, for asking whether a new one is enrolled already under another name."""

from collections import deque
from dataclasses import dataclass
from itertools import compress, islice

from edge_iris.enrollment.comparing import EVERY_TURN, other_views
from edge_iris.site.gallery.eyes import images_of, refused_eyes, templates_in
from edge_iris.site.site import Site
from edge_iris.site.store.eyes import count, person_of, templates_after
from edge_iris.vision import pipeline_version
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.encoding.template import EnrolledEye, records_of
from edge_iris.vision.matching.tightening import still_matching
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import distance_at, threshold

_BLOCK_EYES = 512
# Under a reflection, refusing a new eye is a safer mistake than giving a known one a second name.
_WRONG_REFUSAL_RATE = 0.01
_MOST_MATCHES, _LATEST_EYES = 12, 12  # A match is weighed against the pairs among these.
# A run that compares more pairs of eyes than this looks for mirror images and half turns alone.
_MOST_PAIRS_AT_EVERY_TURN = 2_000_000


@dataclass(frozen=True, slots=True)
class _Block:
    ids: list[int]
    gallery: Gallery
    eyes: list[EnrolledEye]  # Empty once the block is full, and will not be merged again.


class KnownEyes:
    """Grows with the site, and holds the eyes that no longer pass too.

    A gallery cannot grow, and making a new one for each eye would take quadratic time. So the
    eyes lie in blocks, and two small blocks of a size are merged like the digits of a counter.
    """

    def __init__(self, site: Site, expected_new: int) -> None:
        self._site = site
        self._blocks: list[_Block] = []
        self._latest: deque[tuple[int, EnrolledEye]] = deque(maxlen=_LATEST_EYES)
        self._newest = 0
        self._eyes = count(site.database) + expected_new
        self._turns = EVERY_TURN if self._eyes * expected_new <= _MOST_PAIRS_AT_EVERY_TURN else 2
        # Nothing at all may be readable in these, so they are known by their SHA-256.
        self.files_of_refused_eyes = {
            image.record.sha256: person.id
            for person, eye in refused_eyes(site)
            for image in images_of(site, person.id, eye)
        }
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the eyes that this or any other program has stored since the last call."""
        site = self._site
        with site.reading():
            while rows := templates_after(
                site.database, self._newest, pipeline_version.PIPELINE_VERSION, _BLOCK_EYES
            ):
                self._newest = rows[-1][0]
                if found := [(row[0], eye) for row in rows for eye in self._opened(*row)]:
                    self._latest.extend(found)
                    self._add([number for number, _ in found], [eye for _, eye in found])

    def matching(self, code: IrisCode) -> list[int]:
        """Ids of the eyes that a door would take `code` for."""
        return self._matching(code, self._eyes)

    def matching_when_turned(self, code: IrisCode) -> list[int]:
        """The same for its picture mirrored or turned, which is that many more chances to err."""
        views = other_views(code, self._turns)
        return [eye for view in views for eye in self._matching(view, self._eyes * len(views))]

    def _matching(self, code: IrisCode, chances: int) -> list[int]:
        limit, lenient = threshold(chances), distance_at(_WRONG_REFUSAL_RATE / chances)
        found = {
            block.ids[place]: block.gallery.eye(place)
            for block in self._blocks
            for place in block.gallery.matching(code, lenient)
        }
        distances = {n: distance(code, eye.code) for n, eye in found.items()}
        by_distance = sorted(found, key=distances.__getitem__)
        closest = list(islice(filter(self._is_kept, by_distance), _MOST_MATCHES))
        if not closest or distances[closest[0]] > limit:
            return []
        others = [
            eye for n, eye in dict(self._latest).items() if n not in closest and self._is_kept(n)
        ]
        hold = still_matching(code, [found[n] for n in closest], others, lenient)
        held = list(compress(closest, hold))
        # Where a reflection made all the matches, it may also have hidden the true one.
        return [n for n in held if distances[n] <= limit] or held

    def _is_kept(self, eye: int) -> bool:
        return person_of(self._site.database, eye) is not None

    def _opened(self, eye: int, person: int, stored: bytes) -> list[EnrolledEye]:
        return templates_in(self._site.cipher_of(person).decrypt(stored, f"eye {eye}"))

    def _add(self, ids: list[int], eyes: list[EnrolledEye]) -> None:
        blocks = self._blocks
        while blocks and 0 < len(blocks[-1].eyes) <= len(eyes):
            last = blocks.pop()
            ids, eyes = last.ids + ids, last.eyes + eyes
        gallery = Gallery(records_of(eyes))
        blocks.append(_Block(ids, gallery, eyes if len(eyes) < _BLOCK_EYES else []))
