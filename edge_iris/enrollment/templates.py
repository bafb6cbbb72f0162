"""Enrolling one eye from Python, with no site."""

from collections.abc import Sequence

from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.template import EnrolledEye, Template
from edge_iris.vision.matching.same_eye import odd_ones_out


def enrol_eye(templates: Sequence[Template]) -> EnrolledEye:
    """One gallery entry from the templates of an eye's images.

    Raises ValueError unless they all show one eye, since an entry fused from two eyes can admit
    both.
    """
    if not templates:
        raise ValueError("An eye needs at least one image.")
    if odd := odd_ones_out([template.code for template in templates]):
        raise ValueError(
            f"The images do not show one eye: those at index {', '.join(map(str, odd))} do not "
            "match the rest."
        )
    return fuse(templates)
