import io
import struct
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from edge_iris.errors import ImageError
from edge_iris.images.formats import FORMATS, MAX_FILE_BYTES
from edge_iris.images.pictures import decode_image, read_image
from edge_iris.vision.search import identify
from tests.vision.rendered import gallery, picture

EYE = picture(2, 7, size=(320, 240), centre=(150, 110), iris_radius=60)
# 64 x 96, red above blue, stored on its side as a phone does. No dependency can write HEIC.
HEIC = Path(__file__).parents[1].joinpath("red-over-blue.heic").read_bytes()


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def who(data):
    return identify(decode_image(data, "eye"), gallery()).match.index


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_every_format_gives_the_same_person(kind, mode):
    mode = "CMYK" if kind == "JPEG" and mode in ("RGBA", "P") else mode
    mode = "RGB" if kind in ("PPM", "JPEG2000") and mode == "P" else mode
    assert who(saved(Image.fromarray(EYE).convert(mode), kind)) == 2


def test_channels_come_in_rgb_order():
    red = saved(Image.new("RGB", (4, 4), (255, 0, 0)), "PNG")
    assert decode_image(red, "red")[0, 0].tolist() == [255, 0, 0]


def test_heic_is_named_where_it_has_no_decoder(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(ImageError, match="is HEIC, which this computer cannot read"):
        decode_image(HEIC, "a.heic")


def test_heic_comes_upright_and_in_rgb_order():
    pixels = decode_image(HEIC, "a.heic")
    assert pixels.shape == (96, 64, 3)
    assert pixels[[10, 80], 32] == pytest.approx(np.array([[255, 0, 0], [0, 0, 255]]), abs=8)
    for length in range(12, len(HEIC), 37):
        with pytest.raises(ImageError, match="damaged or cut short"):
            decode_image(HEIC[:length], "a.heic")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied(kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert who(saved(Image.fromarray(np.rot90(EYE, turns)), kind, exif=exif)) == 2


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jp2", ".pnm"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("floor", "gain"), [(0, 1), (64, 4), (30_000, 2), (0, 257)])
def test_sixteen_bits_may_use_any_part_of_their_range(suffix, channels, floor, gain):
    deep = np.dstack([EYE.astype(np.uint16) * gain + floor] * channels)
    deep[5, 5] = 65_535  # A hot pixel.
    assert who(cv2.imencode(suffix, deep)[1].tobytes()) == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_short_is_refused_and_the_decoder_stays_quiet(kind, capfd):
    whole = saved(Image.fromarray(EYE), kind)
    with pytest.raises(ImageError, match=r"eye\.x is damaged or cut short"):
        decode_image(whole[: len(whole) * 2 // 3], "eye.x")
    assert not capfd.readouterr().err


@pytest.mark.parametrize("side", [8_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    small = saved(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    with pytest.raises(ImageError, match="limit of 52 megapixels"):
        decode_image(huge, "huge.png")


def test_each_unusable_path_names_its_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "notes.png").write_bytes(b"not a picture")
    with (tmp_path / "long.png").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    causes = {
        "empty": "is empty",
        "folder": "not an image file",
        "notes": "not a PNG, JPEG",
        "long": "limit of 128 MB",
        "missing": "cannot read",
    }
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            read_image(tmp_path / f"{name}.png")


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.sampled_from([*FORMATS, "HEIC"]), st.dictionaries(st.integers(0, 130), st.integers(0, 255))
)
def test_a_damaged_header_gives_a_picture_or_our_own_error(kind, changes):
    data = bytearray(HEIC if kind == "HEIC" else saved(Image.fromarray(EYE[90:130, 90:130]), kind))
    for at, value in changes.items():
        data[at % len(data)] = value
    try:
        outcome = decode_image(bytes(data), "eye").dtype.name
    except ImageError as error:
        outcome = str(error)
    assert outcome == "uint8" or outcome.startswith("eye ")
