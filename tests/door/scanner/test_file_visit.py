import numpy as np
import pytest

from edge_iris.door.scanner.file_visit import identify_file
from edge_iris.errors import ImageError
from edge_iris.images.pictures import encode_png
from edge_iris.vision.search import Gallery
from tests.recordings import film, record_2011
from tests.vision.rendered import gallery, picture

VIEW = {"size": (320, 240), "centre": (150, 110), "iris_radius": 70}
OWNER, STRANGER = picture(2, 7, **VIEW), picture(8, 0, **VIEW)
WALL = np.full_like(OWNER, 90)


def record(path, pictures):
    path.write_bytes(record_2011(*((1, encode_png(each)) for each in pictures)))
    return path


KINDS = pytest.mark.parametrize(("name", "write"), [("a.mp4", film), ("a.iso", record)])


@KINDS
def test_an_owner_a_stranger_and_nobody(tmp_path, name, write):
    owner, stranger, nobody = (
        identify_file(write(tmp_path / name, [WALL, WALL, *[eye] * 3]), gallery()).decision
        for eye in (OWNER, STRANGER, WALL)
    )
    assert owner.match.index == 2
    assert (stranger.match, stranger.refusal) == (None, None)
    assert (nobody.match, nobody.refusal) == (None, "no eye")


@KINDS
def test_a_whole_file_gets_one_attempts_eight_searches(tmp_path, monkeypatch, name, write):
    searches = []
    monkeypatch.setattr(Gallery, "search", lambda *arguments: searches.append(arguments))
    identify_file(write(tmp_path / name, [STRANGER] * 64), gallery(), visit_seconds=60)
    assert 6 <= len(searches) <= 8


def test_any_image_of_a_record_may_be_the_enrolled_one(tmp_path):
    path = record(tmp_path / "a.iir", [STRANGER, OWNER])
    assert identify_file(path, gallery()).decision.match.index == 2


def test_a_damaged_video_is_unreadable(tmp_path):
    (path := tmp_path / "a.mkv").write_bytes(b"no video")
    with pytest.raises(ImageError, match="not an MP4"):
        identify_file(path, gallery())
