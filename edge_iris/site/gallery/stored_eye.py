"""A stored eye with its templates decoded. Unlike `eyes.py`, this loads the vision libraries."""

from dataclasses import dataclass
from functools import cached_property

from edge_iris.protocol.messages import Side
from edge_iris.site.gallery.eyes import StoredImage, images_of, stored_template
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import Site
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import EYE_RECORD, EnrolledEye, Template


@dataclass(frozen=True)
class StoredEye:
    """`traces` is what `stored_template` gives for a refused eye, and is otherwise empty."""

    record: EyeRecord
    images: list[StoredImage]
    traces: bytes = b""

    @property
    def side(self) -> Side | None:
        return self.record.side

    @property
    def files(self) -> dict[bytes, ImageRecord]:
        """Its images' records, by SHA-256."""
        return {image.record.sha256: image.record for image in self.images}

    @property
    def templates(self) -> list[Template]:
        return [Template.from_bytes(image.template) for image in self.images if image.template]

    @cached_property
    def codes(self) -> list[IrisCode]:
        traces = [trace.code for trace in templates_in(self.traces)]
        return [template.code for template in self.templates] + traces


def stored_eyes(site: Site, person: PersonRecord) -> list[StoredEye]:
    return [
        StoredEye(
            eye,
            images_of(site, person.id, eye),
            stored_template(site, person, eye) if eye.problem else b"",
        )
        for eye in person.eyes
    ]


def templates_in(stored: bytes) -> list[EnrolledEye]:
    """A usable eye has one and a refused eye up to two. Another pipeline's layout gives none."""
    size = EYE_RECORD.itemsize
    starts = () if len(stored) % size else range(0, len(stored), size)
    return [EnrolledEye.from_bytes(stored[start : start + size]) for start in starts]
