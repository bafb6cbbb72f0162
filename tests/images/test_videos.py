import struct

import numpy as np
import pytest

from edge_iris.errors import ImageError
from edge_iris.images import videos
from edge_iris.images.formats import MAX_VIDEO_BYTES
from edge_iris.images.pictures import read_image
from edge_iris.images.videos import frames
from tests.recordings import film

RAMP = [np.full((48, 64), 8 * n, np.uint8) for n in range(28)]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi"])
def test_every_frame_comes_in_order_with_its_time(tmp_path, suffix):
    path = film(tmp_path / f"a{suffix}", RAMP).rename(tmp_path / f"Zoë %02d{suffix}")
    for source in (path, path.read_bytes()):
        seen = list(frames(source, path.name))
        assert [round(frame.pixels.mean() / 8) for frame in seen] == list(range(28))
        assert [frame.seconds for frame in seen] == pytest.approx(np.arange(28) / 14, abs=0.002)


def test_fewer_frames_are_spread_over_the_whole(tmp_path):
    path = film(tmp_path / "a.avi", RAMP, per_second=28)
    assert len(list(frames(path, "a.avi"))) == 14
    assert [frame.seconds for frame in frames(path, "a.avi", about=4)] == [0, 0.25, 0.5, 0.75]


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    lit_at_the_left = np.tile(np.repeat(np.uint8([200, 0]), 32), (48, 1))
    data = film(tmp_path / "a.mp4", [lit_at_the_left]).read_bytes()
    level, turned = (
        struct.pack(">5i", a << 16, b << 16, 0, -b << 16, a << 16) for a, b in ((1, 0), (0, 1))
    )
    [frame] = frames(turned.join(data.rsplit(level, 1)), "a.mp4")
    assert frame.pixels.shape == (64, 48, 3)
    assert frame.pixels[:30].min() > 150


@pytest.mark.parametrize(
    ("a", "b", "c", "d", "shape", "corner"),
    [
        (-1, 0, 0, 1, (48, 64), (0, -1)),
        (1, 0, 0, -1, (48, 64), (-1, 0)),
        (0, 1, 1, 0, (64, 48), (0, 0)),
        (0, -1, -1, 0, (64, 48), (-1, -1)),
    ],
)
def test_a_mirrored_clip_is_read_as_a_player_shows_it(tmp_path, a, b, c, d, shape, corner):
    lit_at_the_top_left = np.zeros((48, 64), np.uint8)
    lit_at_the_top_left[:16, :16] = 200
    data = film(tmp_path / "a.mp4", [lit_at_the_top_left]).read_bytes()
    level = struct.pack(">5i", 1 << 16, 0, 0, 0, 1 << 16)
    mirrored = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    [frame] = frames(mirrored.join(data.rsplit(level, 1)), "a.mp4")
    assert frame.pixels.shape[:2] == shape
    assert frame.pixels[corner].min() > 150


def test_each_unusable_video_names_its_cause_before_any_frame(tmp_path, capfd):
    film(tmp_path / "long.mp4", RAMP[:1] * 302, per_second=1)
    film(tmp_path / "wide.mp4", [np.zeros((3200, 4096), np.uint8)])
    (tmp_path / "cut.mp4").write_bytes(film(tmp_path / "a.mp4", RAMP).read_bytes()[:300])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with (tmp_path / "heavy.mp4").open("wb") as file:
        file.truncate(MAX_VIDEO_BYTES + 1)
    causes = {
        "long": "limit of 5 minutes",
        "wide": "limit of 13 megapixels",
        "cut": "damaged or cut short",
        "list": "not an MP4",
        "heavy": "limit of 500 MB",
        "missing": "cannot read",
    }
    for stem, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            next(frames(tmp_path / f"{stem}.mp4", f"{stem}.mp4"))
    assert capfd.readouterr() == ("", "")


def test_frames_are_counted_whatever_the_header_says(tmp_path, monkeypatch):
    monkeypatch.setattr(videos, "MAX_VIDEO_FRAMES", 20)
    with pytest.raises(ImageError, match="limit of 20 frames"):
        list(frames(film(tmp_path / "a.avi", RAMP), "a.avi"))


def test_a_video_is_not_called_a_damaged_image(tmp_path):
    with pytest.raises(ImageError, match="is a video"):
        read_image(film(tmp_path / "a.mp4", RAMP))
