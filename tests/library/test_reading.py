import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

import edge_iris
from edge_iris.images.pictures import encode_png
from tests.recordings import record_2011
from tests.vision.rendered import picture

VIEW = {"size": (320, 240), "centre": (150, 110), "iris_radius": 70}
EYE, AGAIN, STRANGER = picture(1, 0, **VIEW), picture(1, 1, **VIEW), picture(2, 0, **VIEW)
RGB = np.dstack([EYE, STRANGER, STRANGER])  # Recognition reads the red channel.
HOLES = np.zeros(EYE.shape, bool)
HOLES[:20, :20] = True


def as_a_phone_saves(pixels):
    """On its side, with a tag that says so."""
    file, tags = io.BytesIO(), Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(file, "JPEG", exif=tags, quality=95)
    return file


HELD = {
    "grey": EYE,
    "one channel": EYE[..., None],
    "RGB": RGB,
    "RGBA": np.dstack([RGB, np.full_like(EYE, 255)]),
    "12 bits in 16": EYE.astype(np.uint16) * 16,
    "big-endian": (EYE.astype(np.uint16) * 257).astype(">u2"),
    "int64": EYE.astype(np.int64),
    "0 to 1": RGB / 255,
    "-1 to 1": (EYE / 127.5 - 1).astype(np.float16),
    "with holes": np.where(HOLES, np.nan, EYE + 50_000.0),
    "by columns": np.asfortranarray(EYE),
    "a view": RGB[..., ::-1].copy()[..., ::-1],
    "Pillow's": Image.fromarray(EYE),
    "Pillow's, of 16 bits": Image.fromarray(EYE.astype(np.uint16) * 16),
    "Pillow's, of a phone's file": Image.open(as_a_phone_saves(EYE)),
    "Pillow's, with a palette": Image.fromarray(EYE).convert("RGB").quantize(),
}


@pytest.mark.parametrize("kind", HELD)
def test_arrays_are_taken_as_people_hold_them_and_left_unchanged(kind):
    before = np.array(HELD[kind])
    template = edge_iris.read_template(HELD[kind])
    assert edge_iris.match(template, AGAIN).same_eye is True
    assert edge_iris.match(STRANGER, template).same_eye is False
    np.testing.assert_array_equal(HELD[kind], before)


def test_paths_arrays_and_templates_give_one_result(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encode_png(EYE))
    stored = pickle.dumps(edge_iris.read_template(path))
    [result] = {edge_iris.match(a, AGAIN) for a in (path, str(path), EYE, pickle.loads(stored))}
    assert result.distance < result.threshold < 0.5
    assert result
    assert not edge_iris.match(EYE, STRANGER)


def test_templates_can_be_kept_in_lists_and_sets_and_print_no_iris():
    one, other = map(edge_iris.read_template, (EYE, AGAIN))
    assert [one, other].index(other) == 1
    assert len({one, other}) == 2
    assert len(repr(one)) < 80


def test_any_image_of_a_record_may_match(tmp_path):
    (path := tmp_path / "a.iso").write_bytes(
        record_2011((1, encode_png(STRANGER)), (2, encode_png(EYE)))
    )
    assert edge_iris.match(path, AGAIN).same_eye


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (np.zeros((240, 320), np.uint8), "no eye"),
        (np.full((1, 1), np.nan), "no eye"),
        ("missing.png", "unreadable: cannot read missing.png"),
        (".", "unreadable: . is not an image file"),
        (Image.open(io.BytesIO(encode_png(EYE)[:999])), "unreadable: the image is damaged"),
        (EYE > 99, "unreadable: the array holds bool"),
        (EYE.ravel(), "unreadable: the array's shape is (76800,)"),
        (RGB.transpose(2, 0, 1), "unreadable: the array's shape is (3, 240, 320)"),
        (EYE[:0], "unreadable: the array's shape is (0, 320)"),
        (np.broadcast_to(0.0, (9000, 9000)), "unreadable: the array has more than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_image_gives_its_reason_also_across_processes(image, reason):
    with pytest.raises(edge_iris.UnusableImage) as raised:
        edge_iris.read_template(image)
    assert pickle.loads(pickle.dumps(raised.value)).reason.startswith(reason)


@pytest.mark.parametrize("image", [None, 3, b"a.png", [[1, 2]]])
def test_what_is_no_image_is_a_type_error(image):
    with pytest.raises(TypeError, match="a path or an array"):
        edge_iris.match(image, EYE)


def test_many_images_keep_their_order_and_an_unusable_one_its_place():
    blank = np.zeros((8, 8), np.uint8)
    read = edge_iris.read_templates(iter([EYE, *[blank] * 160, "missing.png", STRANGER]))
    assert edge_iris.match(read[0], AGAIN)
    assert not edge_iris.match(read[-1], AGAIN)
    assert {each.reason for each in read[1:-2]} == {"no eye"}
    assert "Cannot use image 7: no eye" in str(read[7])
    assert read[-2].reason.startswith("unreadable")


@pytest.mark.parametrize(
    ("images", "count"),
    [(EYE, 1), (RGB, 1), (np.stack([EYE, AGAIN]), 2), (np.stack([RGB] * 3), 3), ([], 0)],
)
def test_a_stack_is_many_images_and_a_colour_image_is_one(images, count):
    read = edge_iris.read_templates(images)
    assert [bool(edge_iris.match(each, AGAIN)) for each in read] == [True] * count


def test_the_drawing_shows_the_boundaries_only_where_there_is_an_eye():
    def has_outline(image):
        pixels = np.asarray(edge_iris.draw(image))[:500].astype(int)
        return (pixels[..., 1] > pixels[..., 0] + 100).any()

    assert has_outline(EYE / 255)
    assert not has_outline(np.zeros_like(EYE))


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_importing_loads_no_recognition():
    loaded = python("import sys, edge_iris; edge_iris.__version__; print(*sys.modules)").split()
    assert not {"numpy", "cv2", "PIL", "onnxruntime"} & set(loaded)


@pytest.mark.parametrize("command", ["cli", "door.cli"])
def test_both_commands_give_the_version(command):
    said = python(f"from edge_iris.{command}.main import main; main()", "--version")
    assert said.startswith(f"Edge Iris {edge_iris.__version__},")
