"""What the door's pipeline made of each image of a folder."""

from dataclasses import dataclass

from edge_iris.errors import ImageError
from edge_iris.images.pictures import read_image
from edge_iris.research.folder import Sample
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.pipeline import read_eyes
from edge_iris.vision.refusal import Refusal

UNREADABLE = "unreadable file"


@dataclass(frozen=True, slots=True)
class Shot:
    """`code` is set if any iris was found; `accepted` has each eye that the door would use."""

    sample: Sample
    refusal: str | None
    code: IrisCode | None = None
    accepted: tuple[Template, ...] = ()


def read_shot(sample: Sample) -> Shot:
    try:
        readings = read_eyes(read_image(sample.path))
    except ImageError:
        return Shot(sample, UNREADABLE)
    if not readings:
        return Shot(sample, Refusal.NO_EYE.value)
    best = readings[0]
    return Shot(
        sample,
        best.refusal.value if best.refusal else None,
        best.code,
        tuple(each.template for each in readings if not each.refusal),
    )
