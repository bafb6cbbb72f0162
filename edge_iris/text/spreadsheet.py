"""People's text as a CSV cell that no spreadsheet runs as a formula, and back."""

import re

# Excel also takes the full-width signs. Apostrophes are matched so that the escape can be undone.
_FORMULA = re.compile("'*\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20]")


def as_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
