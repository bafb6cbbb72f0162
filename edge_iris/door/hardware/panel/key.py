"""The secure channel's base key, which the reader and its panel share."""

import re
from pathlib import Path

from edge_iris.errors import EdgeIrisError

KEY_BYTES = 16
# The standard's default key (SCBK-D), and a key of zeros.
_PUBLIC_KEYS = (bytes(range(0x30, 0x40)), bytes(KEY_BYTES))
_REMEDY = "Set the key with: edge-iris-door setup KEY"


class PanelKeyError(EdgeIrisError):
    """A key that cannot be used."""


def parse_panel_key(text: str) -> bytes:
    """Panels show keys in groups, so what separates those is ignored."""
    digits = re.sub(r"0x|[\s:,-]", "", text.lower())
    if not re.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}", digits):
        raise PanelKeyError(f"A panel's key is {2 * KEY_BYTES} hex digits.")
    if (key := bytes.fromhex(digits)) in _PUBLIC_KEYS:
        raise PanelKeyError("That is a default key, which everybody knows.")
    return key


def read_panel_key(path: Path) -> bytes:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return parse_panel_key(file.read(1000))
    except OSError as error:
        raise PanelKeyError(f"Cannot read the key {path}: {error.strerror}. {_REMEDY}") from None
    except PanelKeyError as error:
        raise PanelKeyError(f"Cannot use {path}. {error} {_REMEDY}") from None
