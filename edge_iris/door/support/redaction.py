"""Takes people's names and anything like a key out of the support file's text."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]{2,}")
_RULES = [
    (re.compile(r"(\badministrator|at the door, by) [^\n\"]*"), r"\1 NAME"),
    (re.compile(r"(/home/|/Users/|\\Users\\)[^/\\\s\"]+"), r"\1USER"),
    (re.compile(r"[A-Za-z0-9+/]{43}=|(?:[0-9A-Fa-f]{2}[ :,-]?){16,}"), "SECRET"),
]


class Redactor:
    """Replaces every word of the given names, wherever it stands and in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._words = {word.casefold() for name in names for word in _WORD.findall(name)}

    def __call__(self, text: str) -> str:
        for pattern, replacement in _RULES:
            text = pattern.sub(replacement, text)
        return _WORD.sub(lambda w: "NAME" if w[0].casefold() in self._words else w[0], text)
