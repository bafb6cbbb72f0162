import os

import pytest

from edge_iris.enrollment import folders
from edge_iris.enrollment.folders import lay_out, walk
from edge_iris.errors import EdgeIrisError


def placed(*paths, **options):
    return [(image.person, image.side) for image in lay_out(paths, **options).images]


@pytest.mark.parametrize(
    ("path", "person", "side"),
    [
        ("eyes/Ann/left/1.png", "Ann", "left"),
        ("eyes/Ann/Left/1.PNG", "Ann", "left"),
        ("eyes/Ann/L/1.jpg", "Ann", "left"),
        ("eyes/Ann/RIGHT/1.bmp", "Ann", "right"),
        ("eyes/Ann/right eye/1.png", "Ann", "right"),
        ("eyes/Ann/OD/1.png", "Ann", "right"),
        ("eyes/Ann/ann_left_2.png", "Ann", "left"),
        ("eyes/Ann/RightEye.png", "Ann", "right"),
        ("eyes/Ann/IMG 7 R.png", "Ann", "right"),
        ("eyes/001/001L_1.png", "001", "left"),
        ("eyes/001/S1001R01.jpg", "001", "right"),
        ("eyes/001/2/001_2_1.bmp", "001", None),
        ("eyes/Ann/IMG_0001.jpg", "Ann", None),
        ("eyes/Ann/bright.png", "Ann", None),
        ("eyes/Anna L. Wright/Anna L. Wright 1.png", "Anna L. Wright", None),
        ("eyes/Jose\u0301  Garci\u0301a/left/1.png", "José García", "left"),
        ("eyes/L/right/1.png", "L", "right"),
        ("eyes/Ann/left/002R_1.png", "Ann", "left"),
        ("eyes/Ann/left/old/1.png", "Ann", "left"),
        ("eyes/Ann/2026-03-01/left/1.png", "Ann", "left"),
        ("eyes/eyes/Ann/left/1.png", "Ann", "left"),
        ("eyes/eyes/left/1.png", "eyes", "left"),
        ("left/Ann/1.png", None, None),
        ("Ann/left/1.png", "Ann", "left"),
        ("Ann/left_1.png", "Ann", "left"),
        ("Ann/ann 3.png", "Ann", None),
    ],
)
def test_folders_as_people_have_them(path, person, side):
    assert placed(path) == ([(person, side)] if person else [])


def test_names_in_loose_files_count_when_they_differ():
    assert placed("eyes/Ann Lee_left.png", "eyes/bob-R-2.png") == [
        ("Ann Lee", "left"),
        ("bob", "right"),
    ]


def test_several_chosen_folders_are_each_a_person():
    assert placed("Ann/1.png", "Bob/1.png") == [("Ann", None), ("Bob", None)]


@pytest.mark.parametrize(
    ("paths", "why"),
    [
        (["eyes/IMG_1.png"], "whose eye"),
        (["eyes/IMG_left.png", "eyes/IMG_right.png"], "whose eye"),
        (["1.png"], "whose eye"),
        (["left/1.png"], "whose eye"),
        (["eyes/Ann/left/right_1.png"], "folder says left eye and its name says right"),
        (["eyes/Ann/left and right.png"], "both left and right"),
        (["eyes/Sales/Ann/left/1.png"], '"Sales" or "Ann"'),
        (["eyes/left/Ann/1.png"], '"eyes" or "Ann"'),
        (["Ann/left/1.png", "Ann/old/1.png"], "one person or several"),
        (["eyes/ann/left/1.png", "eyes/Ann/right/1.png"], "letter case"),
        (["eyes/a\x1bb/left/1.png"], "not text"),
        (["eyes/Ann/left/1.psd"], "not a kind of image"),
    ],
)
def test_what_is_ambiguous_is_skipped_with_the_reason(paths, why):
    layout = lay_out(paths)
    assert layout.images == []
    assert [why in skipped.reason for skipped in layout.skipped] == [True] * len(paths)


def test_a_stray_side_folder_does_not_cost_the_people_beside_it():
    assert placed("eyes/left/1.png", "eyes/Ann/left/1.png") == [("Ann", "left")]


def test_files_that_systems_leave_about_are_passed_over_in_silence():
    stray = ["Thumbs.db", ".DS_Store", "Ann/desktop.ini", "Ann/left/._1.png", "__MACOSX/Ann/1.png"]
    assert lay_out(f"eyes/{path}" for path in stray) == folders.Layout()


def test_a_given_name_and_side_settle_everything():
    assert (
        placed("1.png", "a/b/c/left/right.png", person="Ann", side="left") == [("Ann", "left")] * 2
    )


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_are_followed_but_not_round_in_circles(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "1.png").touch()
    (tmp_path / "eyes").mkdir()
    (tmp_path / "eyes" / "Ann").symlink_to(tmp_path / "store")
    (tmp_path / "store" / "loop").symlink_to(tmp_path / "eyes")
    assert list(dict(walk(tmp_path / "eyes"))) == ["eyes/Ann/1.png"]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 3)
    for n in range(4):
        (tmp_path / f"{n}.png").touch()
    with pytest.raises(EdgeIrisError, match="more than 3 files"):
        list(walk(tmp_path))
