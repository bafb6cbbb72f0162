"""A card number in the 26-bit format (H10301), which every access panel reads."""

import re
import unicodedata
from typing import Annotated

from msgspec import Meta, Struct

from edge_iris.errors import EdgeIrisError

CARD_BITS = 26
MAX_FACILITY = 2**8 - 1
MAX_NUMBER = 2**16 - 1

_WRITTEN = re.compile(r"0*([0-9]{1,20})\s*[-:/ ]\s*0*([0-9]{1,20})")


class Card(Struct, frozen=True, array_like=True, gc=False, forbid_unknown_fields=True):
    facility: Annotated[int, Meta(ge=0, le=MAX_FACILITY)]
    number: Annotated[int, Meta(ge=0, le=MAX_NUMBER)]

    def __str__(self) -> str:
        return f"{self.facility}:{self.number}"

    def wiegand(self) -> bytes:
        """Even parity over the first 12 of the 24 bits, the bits, odd parity over the last 12.

        The first bit is the highest of the first byte, and zeros fill the last.
        """
        bits = self.facility << 16 | self.number
        even, odd = (bits >> 12).bit_count() % 2, 1 - (bits & 0xFFF).bit_count() % 2
        return ((even << 25 | bits << 1 | odd) << 32 - CARD_BITS).to_bytes(4)


def parse_card(text: str) -> Card:
    found = _WRITTEN.fullmatch(unicodedata.normalize("NFKC", text[:100]).strip())
    if not found:
        raise EdgeIrisError(
            f'"{text[:100]}" is no card number. Write it as FACILITY:NUMBER, like 12:3456.'
        )
    card = Card(int(found[1]), int(found[2]))
    if card.facility > MAX_FACILITY or card.number > MAX_NUMBER:
        raise EdgeIrisError(
            f"{card} does not fit a 26-bit card: the facility code runs from 0 to {MAX_FACILITY}, "
            f"and the number from 0 to {MAX_NUMBER}."
        )
    return card
