"""Holds the pipeline to the templates that sites and doors already have.

If a change is meant to alter them, raise PIPELINE_VERSION and pin the new template with
python -m tests.vision.test_pipeline_version
"""

from pathlib import Path

import numpy as np

from edge_iris.images.pictures import read_image
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.pipeline_version import PIPELINE_VERSION

RENDERED_EYE = Path(__file__).with_name("pinned") / "rendered-eye.png"
PINNED = RENDERED_EYE.with_name(f"template-{PIPELINE_VERSION}.bin")


def test_the_pinned_eye_still_gives_the_pinned_template():
    now, then = (
        read_eye(read_image(RENDERED_EYE)).template,
        Template.from_bytes(PINNED.read_bytes()),
    )
    # Another processor or library version may round a few values the other way.
    assert np.mean(now.code.signs() == then.code.signs()) > 0.98
    assert abs(now.code.weight - then.code.weight) < 0.005
    assert now.vectors[0] @ then.vectors[0] > 0.97


if __name__ == "__main__":
    with PINNED.open("xb") as file:
        file.write(read_eye(read_image(RENDERED_EYE)).template.to_bytes())
