"""Everybody's eyes, for asking whether a new one is enrolled already under another name."""

from dataclasses import dataclass

from edge_iris.site.site import Site
from edge_iris.site.store.eyes import count, templates_after
from edge_iris.vision import fingerprint
from edge_iris.vision.search import Gallery
from edge_iris.vision.template import EnrolledEye
from edge_iris.vision.threshold import threshold

_BLOCK_EYES = 512


@dataclass(frozen=True, slots=True)
class _Block:
    ids: list[int]
    gallery: Gallery
    eyes: list[EnrolledEye]  # Empty once the block is full, and will not be merged again.


class KnownEyes:
    """Grows with the site.

    A gallery cannot grow, and making a new one for each eye would take quadratic time. So the
    eyes lie in blocks, and two small blocks of a size are merged like the digits of a counter.
    """

    def __init__(self, site: Site, expected_new: int) -> None:
        self._site = site
        self._blocks: list[_Block] = []
        eyes = count(site.database) + expected_new
        self._threshold = threshold(eyes)  # Two eyes are one if a door would take them for one.
        self.catch_up()

    @property
    def _newest(self) -> int:
        return self._blocks[-1].ids[-1] if self._blocks else 0

    def catch_up(self) -> None:
        """Take in the eyes that this or any other program has stored since the last call."""
        site = self._site
        with site.reading():
            while rows := templates_after(
                site.database, self._newest, fingerprint.FINGERPRINT, _BLOCK_EYES
            ):
                eyes = [
                    EnrolledEye.from_bytes(site.cipher_of(person).decrypt(template, f"eye {n}"))
                    for n, person, template in rows
                ]
                self._add([row[0] for row in rows], eyes)

    def matching(self, eye: EnrolledEye) -> set[int]:
        """Ids of the eyes that match; some may be gone from the site."""
        return {
            block.ids[place]
            for block in self._blocks
            for place in block.gallery.matching(eye.code, self._threshold)
        }

    def _add(self, ids: list[int], eyes: list[EnrolledEye]) -> None:
        blocks = self._blocks
        while blocks and 0 < len(blocks[-1].eyes) <= len(eyes):
            last = blocks.pop()
            ids, eyes = last.ids + ids, last.eyes + eyes
        blocks.append(_Block(ids, Gallery.of(eyes), eyes if len(eyes) < _BLOCK_EYES else []))
