import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.research.folder import read_folder


def folder_of(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return read_folder(top)


@pytest.mark.parametrize(
    "expected",
    [
        {"Ana/left/1.png": ("Ana/left", None), "Ana/RIGHT/1.JPG": ("Ana/right", None)},
        {"001L_1.png": ("001/left", None), "001R_3.png": ("001/right", None)},
        {"a/b/c/001L_1.png": ("001/left", None), "left/064L_2.PNG": ("064/left", None)},
        {"001/1/001_1_1.bmp": ("001/eye", 1), "001/2/001_2_4.bmp": ("001/eye", 2)},
        {"CASIA 1.0/108/2/108_2_1.bmp": ("108/eye", 2)},
        {"001/left/001_1_3.bmp": ("001/left", 1), "001/left/001_2_1.bmp": ("001/left", 2)},
        {"Ana/left/001L_1.png": ("Ana/left", None), "Bo/left/001L_2.png": ("Bo/left", None)},
        {"Ana/001L_1.png": ("Ana/left", None), "Bo/001L_1.png": ("Bo/left", None)},
    ],
)
def test_each_layout_gives_the_eye_and_the_session(tmp_path, expected):
    folder = folder_of(tmp_path, *expected, "Thumbs.db")
    assert {each.name: (each.eye, each.session) for each in folder.samples} == expected
    assert not folder.skipped


def test_files_that_cannot_be_placed_are_listed_with_the_reason(tmp_path):
    folder = folder_of(tmp_path, "Ana/a_left.png", "Ana/b.png", "Ana/notes.txt", "Bo/left/a.png")
    assert [each.name for each in folder.samples] == ["Ana/a_left.png", "Bo/left/a.png"]
    assert "which of this person's eyes" in folder.skipped["Ana/b.png"]
    assert "not a kind of image" in folder.skipped["Ana/notes.txt"]


def test_a_folder_without_eyes_says_what_was_expected_and_what_was_wrong(tmp_path):
    with pytest.raises(EdgeIrisError, match=r"PERSON/left.*IMG_1\.png: nothing says whose"):
        folder_of(tmp_path, "IMG_1.png")
    with pytest.raises(EdgeIrisError, match="is not a folder"):
        read_folder(tmp_path / "absent")
