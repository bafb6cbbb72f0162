"""Rendered eyes that several tests share."""

from dataclasses import replace
from functools import cache

import numpy as np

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


@cache
def behind_blinds(identity, shot=0, grey=42.0):
    """The same slats across every iris."""
    image = picture(identity, shot)
    iris = read_eye(image).eye.iris
    down, across = np.indices(image.shape)
    across, down = (across - iris.x) / iris.radius, (down - iris.y) / iris.radius
    slats = (abs(across - 0.15) < 0.65) & (abs(down) < 0.6) & (down % 0.11 < 0.055)
    return (image + grey * slats).clip(0, 255).astype(np.uint8)


@cache
def template_behind_blinds(identity, shot=0):
    return read_eye(behind_blinds(identity, shot)).template
