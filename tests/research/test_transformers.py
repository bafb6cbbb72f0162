import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from edge_iris.errors import ImageError
from edge_iris.images.pictures import decode_image
from edge_iris.research.transformers import AziziFeatures, KadimFeatures
from tests.research.eyes import png, write_folder


@pytest.mark.parametrize(
    ("transformer", "length"),
    [
        (KadimFeatures(), 6),
        (KadimFeatures(levels=16, all_features=True), 30),
        (AziziFeatures(21), 21),
        (AziziFeatures(56, "own range"), 56),
    ],
)
def test_a_path_and_its_array_give_the_same_named_features(tmp_path, transformer, length):
    path = tmp_path / "eye.png"
    path.write_bytes(png(0, 0))
    pipeline = make_pipeline(clone(transformer))
    rows = pipeline.transform([path, decode_image(png(0, 0), ""), decode_image(png(2, 0), "")])
    assert rows.shape == (3, length)
    assert len(set(pipeline.get_feature_names_out())) == length
    assert np.array_equal(rows[0], rows[1])
    assert not np.allclose(rows[0], rows[2])


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((240, 320), np.uint8), "no iris was found in image 0"),
        (np.zeros(320), "the array's shape is"),
        ("absent.png", "cannot read absent.png"),
    ],
)
def test_an_image_that_cannot_be_used_is_named(image, message):
    with pytest.raises(ImageError, match=message):
        KadimFeatures().transform([image])


@pytest.mark.parametrize(
    "transformer", [KadimFeatures(levels=1), AziziFeatures(20), AziziFeatures(quantiser="x")]
)
def test_a_wrong_parameter_is_refused(transformer):
    with pytest.raises(ValueError, match="must be"):
        transformer.transform([decode_image(png(0, 0), "")])


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(write_folder(tmp_path, "ab", shots=3))])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "paper_features.py"))
    assert capsys.readouterr().out.count("% recognised") == 2
