import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from edge_iris.errors import ImageError
from edge_iris.research.classifier import IrisClassifier
from edge_iris.research.pairs import distance_matrix
from tests.research.eyes import write_folder
from tests.vision.rendered import template

BLANK = np.zeros((99, 99), np.uint8)


def test_it_cross_validates_on_paths(tmp_path):
    paths = sorted(write_folder(tmp_path, "ab", shots=3).rglob("*.png"))
    people = [path.parts[-3] for path in paths]
    assert cross_val_score(IrisClassifier(), np.array(paths), people, cv=3).tolist() == [1, 1, 1]


@pytest.mark.parametrize("scoring", ["roc_auc", "accuracy"])
def test_it_cross_validates_on_templates(scoring):
    templates = [template(eye, shot) for eye in (1, 2) for shot in range(2)]
    scores = cross_val_score(IrisClassifier(), templates, [0, 0, 1, 1], cv=2, scoring=scoring)
    assert scores.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("ann", "bo", "unknown", "expected"),
    [("a", "b", None, "unknown"), (0, 7, None, -1), (0, 7, "nobody", "nobody")],
)
def test_a_label_may_have_two_eyes_and_strangers_get_none(ann, bo, unknown, expected):
    images = [template(1), template(2), BLANK, template(3)]
    model = IrisClassifier(unknown).fit(images, [ann, ann, bo, bo])
    assert model.refused_.tolist() == [2]
    visitors = [template(1, 1), template(2, 1), template(3, 1), template(4), BLANK]
    assert model.predict(visitors).tolist() == [ann, ann, bo, expected, expected]


def test_a_label_cannot_stand_for_strangers_too():
    with pytest.raises(ValueError, match="is a label"):
        IrisClassifier().fit([template(1), template(2)], [-1, 1])


def test_a_missing_file_is_an_error_and_not_a_miss():
    with pytest.raises(ImageError, match=r"absent\.png"):
        IrisClassifier().fit(["absent.png"], ["a"])


def test_a_refused_image_has_no_distances():
    matrix = distance_matrix([template(1), BLANK, template(1, 1), template(2)])
    assert np.isnan(matrix[1]).all()
    assert matrix[0, 2] < 0.4 < matrix[0, 3]


def test_the_example_draws_a_det_curve(tmp_path, monkeypatch, capsys):
    folder, picture = write_folder(tmp_path / "eyes", "ab", shots=3), tmp_path / "det.png"
    monkeypatch.setattr(sys, "argv", ["", str(folder), str(picture)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "det_curve.py"))
    assert "0 of 6 owners' pairs are missed and 0 of 9 strangers'" in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")
