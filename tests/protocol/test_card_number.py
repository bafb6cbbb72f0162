import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import Card, parse_card


@pytest.mark.parametrize(
    ("card", "by_hand"),
    [
        (Card(0, 0), "0 00000000 0000000000000000 1"),
        (Card(255, 65535), "0 11111111 1111111111111111 1"),
        (Card(1, 1), "1 00000001 0000000000000001 0"),
        (Card(12, 3456), "0 00001100 0000110110000000 1"),
        (Card(0, 4096), "1 00000000 0001000000000000 1"),  # The last bit under the even parity.
        (Card(0, 2048), "0 00000000 0000100000000000 0"),  # The first under the odd.
    ],
)
def test_the_bits_and_their_parity(card, by_hand):
    assert f"{int.from_bytes(card.wiegand()):032b}" == by_hand.replace(" ", "") + "000000"


@pytest.mark.parametrize("text", ["12:3456", " 012 : 03456 ", "12-3456", "12/3456", "12 3456"])
def test_a_number_as_people_type_it(text):
    assert parse_card(text) == Card(12, 3456)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("256:1", "0 to 255"),
        ("1:65536", "0 to 65535"),
        *((text, "FACILITY:NUMBER") for text in ("", "3456", "-1:5", "1:2:3", "a:b", "12,345")),
    ],
)
def test_what_is_no_26_bit_number_is_refused(text, cause):
    with pytest.raises(EdgeIrisError, match=cause):
        parse_card(text)
