import numpy as np
import pytest

from edge_iris.images.pictures import encode_png, read_image
from tests.cli.commands import run_command
from tests.vision.rendered import picture

VIEW = {"size": (320, 240), "centre": (150, 110), "iris_radius": 70}


@pytest.fixture(autouse=True)
def eyes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for identity, person in enumerate(["ann", "bo"]):
        (folder := tmp_path / "eyes" / person / "left").mkdir(parents=True)
        for shot in range(2):
            (folder / f"{shot}.png").write_bytes(encode_png(picture(identity, shot, **VIEW)))
    (tmp_path / "wall.png").write_bytes(encode_png(np.full((240, 320), 90, np.uint8)))


def test_match_tells_the_same_eye_from_another(capsys):
    assert "Same eye" in run_command("match eyes/ann/left/0.png eyes/ann/left/1.png", capsys).out
    (other,) = run_command("match eyes/ann/left/0.png eyes/bo/left/0.png --json", capsys).json
    assert not other["same"]
    assert other["distance"] > other["threshold"]


def test_match_does_not_call_a_wall_a_different_eye(capsys):
    assert "wall.png: no eye" in run_command("match wall.png wall.png", capsys, fails=True).err


def test_inspect_measures_and_masks(capsys, tmp_path):
    eye, wall = run_command("inspect eyes/ann/left/0.png wall.png --out seen --json", capsys).json
    assert [eye["iris"][key] for key in ("x", "y", "radius")] == pytest.approx(
        [150, 110, 70], abs=3
    )
    mask = read_image(tmp_path / "seen" / "0.mask.png")
    assert mask.shape == (240, 320)
    assert (mask[110, 150], mask[110, 200], mask[110, 240]) == (0, 255, 0)
    assert (wall["reason"], wall["iris"]) == ("no eye", None)
    assert not read_image(tmp_path / "seen" / "wall.mask.png").any()


def test_the_bare_strip_runs_anticlockwise_from_the_right_in_the_images_own_greys(capsys, tmp_path):
    image = read_image("eyes/ann/left/0.png")
    image[107:114, 195:215] = 255
    (tmp_path / "a.png").write_bytes(encode_png(image))
    (seen,) = run_command("inspect a.png --out seen --json", capsys).json
    strip, mask = read_image(seen["strip"]), read_image(seen["strip_mask"])
    assert (seen["strip"][-11:], seen["strip_mask"][-16:]) == ("a.strip.png", "a.strip-mask.png")
    assert (strip.shape, set(mask.flat)) == (mask.shape, {0, 255})
    assert strip[-2, 0] > 240
    assert mask[-2, 0] == 0
    iris = image[read_image(seen["mask"]) > 0]
    assert np.median(strip[mask > 0]) == pytest.approx(np.median(iris), rel=0.15)


def test_inspect_keeps_images_of_one_name_apart_and_goes_on_past_a_bad_one(capsys, tmp_path):
    line = "inspect eyes/ann/left/0.png gone.png eyes/bo/left/0.png --out seen"
    assert "gone.png" in run_command(line, capsys, fails=True).err
    names = {path.name for path in (tmp_path / "seen").iterdir()}
    kinds = ("png", "mask.png", "strip.png", "strip-mask.png")
    assert names == {f"{stem}.{kind}" for stem in ("0", "0-2") for kind in kinds}


def test_inspect_never_overwrites_an_input(capsys, tmp_path):
    before = (tmp_path / "wall.png").read_bytes()
    assert "overwrite" in run_command("inspect wall.png --out eyes/..", capsys, fails=True).err
    assert (tmp_path / "wall.png").read_bytes() == before


def test_compare_gives_matchs_distances_and_nan_only_without_an_iris(capsys, tmp_path):
    (tmp_path / "wall.png").rename(tmp_path / "eyes/bo/left/2.png")
    (tmp_path / "eyes/bo/left/3.png").write_bytes(encode_png(picture(1, 3, blur=5, **VIEW)))
    (rates,) = run_command("compare eyes --out scores.npz --json", capsys).json
    (pair,) = run_command("match eyes/ann/left/1.png eyes/bo/left/0.png --json", capsys).json
    with np.load(tmp_path / "scores.npz") as scores:
        paths, distance = scores["paths"], scores["distance"]
    assert paths[1:3].tolist() == ["ann/left/1.png", "bo/left/0.png"]
    assert distance[1, 2] == distance[2, 1] == pair["distance"]
    assert np.isnan(distance[0]).tolist() == [False] * 4 + [True, False]
    assert (rates["refused_images"], rates["owner_pairs"]) == (1, 7)
