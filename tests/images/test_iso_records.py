import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.errors import ImageError
from edge_iris.images.iso_records import images_in
from edge_iris.images.pictures import decode_image, encode_png, read_images
from tests.recordings import record_2005, record_2011

PIXELS = np.random.default_rng(0).integers(0, 256, (36, 48), np.uint8)
PNG = encode_png(PIXELS)
LAYOUTS = pytest.mark.parametrize("record", [record_2005, record_2011])


def test_a_header_written_out_by_hand():
    header = bytes.fromhex(
        "49495200 30323000 0000004d 0001 00 01"
        "0000003d 07e60c1c12200c006d 00 0000 0000 01 5000000000"
        "0001 02 01 02 40 0002 0002 08 0000 ffff ffff 000000000000000000000000 00000004"
    )
    record = header + bytes([1, 2, 3, 4])
    assert decode_image(record, "a.iso").tolist() == [[1, 2], [3, 4]]
    assert images_in(record, "a.iso")[0].side == "left"


@LAYOUTS
def test_each_image_comes_with_its_side(record, tmp_path):
    data = record((1, PNG), (2, encode_png(~PIXELS)), (0, PNG))
    assert [image.side for image in images_in(data, "a.iir")] == ["right", "left", None]
    (path := tmp_path / "a.iir").write_bytes(data)
    assert np.array_equal(list(read_images(path)), [PIXELS, ~PIXELS, PIXELS])


@pytest.mark.parametrize("qualities", [0, 3])
def test_any_number_of_quality_blocks(qualities):
    assert np.array_equal(decode_image(record_2011((1, PNG), qualities=qualities), "a"), PIXELS)


@LAYOUTS
def test_bare_pixels_of_eight_or_twelve_bits(record):
    shallow = record((1, PIXELS.tobytes()), kind=2, shape=PIXELS.shape)
    assert np.array_equal(decode_image(shallow, "a"), PIXELS)
    ramp = np.tile(np.arange(48) * 80, (36, 1)).astype(">u2")
    deep = decode_image(record((1, ramp.tobytes()), kind=2, shape=ramp.shape, depth=12), "a")
    assert deep[9] == pytest.approx(np.linspace(0, 255, 48), abs=1)


@LAYOUTS
@pytest.mark.parametrize(("properties", "axes"), [(0b0101, ()), (0b0110, 1), (0b1001, 0)])
def test_an_image_stored_flipped_is_put_right(record, properties, axes):
    data = record((1, encode_png(np.flip(PIXELS, axes))), properties=properties)
    assert np.array_equal(decode_image(data, "a"), PIXELS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (record_2011(), "holds no image"),
        (record_2011(*[(1, b"x")] * 65), "limit of 64 images"),
        (record_2011((1, b"xyz")), "holds an image that is not a PNG"),
        (record_2011((1, record_2011((1, PNG)))), "holds an image that is not a PNG"),
        (record_2011((1, b"x"), kind=2, shape=(9000, 9000)), "limit of 52 megapixels"),
        (record_2011((1, b"x"), kind=2, shape=(9, 9)), "damaged or cut short"),
        (record_2005((1, PNG), polar=1), "unwrapped iris"),
        (b"IIR\x00030\x00" + bytes(99), "neither the 2005 nor the 2011"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_unusable_record_names_its_cause(data, cause):
    with pytest.raises(ImageError, match=cause):
        decode_image(data, "a.iso")


@LAYOUTS
def test_a_record_cut_anywhere_is_refused(record):
    whole = record((1, b"one"), (2, b"two"))
    for length in range(len(whole)):
        with pytest.raises(ImageError, match="cut short"):
            images_in(whole[:length], "a.iso")


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(
    st.sampled_from([record_2005, record_2011]),
    st.sampled_from([(2, PIXELS.tobytes()), (10, cv2.imencode(".jp2", PIXELS)[1].tobytes())]),
    st.dictionaries(st.integers(4, 80), st.integers(0, 255), max_size=6),
)
def test_a_damaged_header_gives_a_picture_or_our_own_error(record, image, changes):
    data = bytearray(record((1, image[1]), (2, image[1]), kind=image[0], shape=PIXELS.shape))
    for at, value in changes.items():
        data[at] = value
    try:
        outcome = decode_image(bytes(data), "a.iso").dtype.name
    except ImageError as error:
        outcome = str(error)
    assert outcome == "uint8" or outcome.startswith("a.iso ")
