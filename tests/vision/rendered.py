"""Rendered eyes that several tests share."""

from dataclasses import replace
from functools import cache

from edge_iris.enrollment.templates import enrol_eye
from edge_iris.simulation.eyes import render
from edge_iris.simulation.scene import good_scene
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery

ENROLLED = (0, 1, 2, 3)


def picture(identity, shot=0, **changes):
    return render(replace(good_scene(identity, shot), **changes)).image


@cache
def template(identity, shot=0, **changes):
    return read_eye(picture(identity, shot, **changes)).template


@cache
def enrolled_eye(identity):
    return enrol_eye([template(identity, shot) for shot in range(2)])


@cache
def gallery():
    """Each eye's index is its identity."""
    return Gallery.of([enrolled_eye(identity) for identity in ENROLLED])
