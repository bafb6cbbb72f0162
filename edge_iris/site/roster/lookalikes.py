"""Whom a row that matches nobody may have meant: a misspelt name, or a number written otherwise.

This compares the names themselves, and so finds more than `people.search.near_spellings`. That has
to make do with keys, because the site keeps only hashes of an erased person's name.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from edge_iris.site.people.search import likeness
from edge_iris.site.records import PersonRecord

_LONG_WORD = 6  # From this many letters on, a word may have two slips in it instead of one.
_PET_ENDINGS = "y", "ie", "e"  # Kathy and Kate are short for Katherine.
_PET_ENDING = re.compile(rf"(?<=\w{{3}})(?:{'|'.join(_PET_ENDINGS)})$")


def digits_of(staff_number: str | None) -> str:
    """Equal for 417, 00417 and E00417."""
    return re.sub(r"\D", "", staff_number or "").lstrip("0")


class Lookalikes:
    """An index of some people, so that a long file of leavers costs little for each row."""

    def __init__(self, people: Iterable[PersonRecord]) -> None:
        self._names = [(name, p) for p in people for name in (p.name, *p.former_names)]
        self._by_digits: dict[str, list[PersonRecord]] = defaultdict(list)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._by_letters: dict[str, set[int]] = defaultdict(set)
        self._lengths = []
        for place, (name, person) in enumerate(self._names):
            words = set(likeness(name).split())
            self._lengths.append(len(words))
            for letters in _without_spaces(name):
                self._by_letters[letters].add(place)
            for word in words:
                self._by_word[word].add(place)
            if digits := digits_of(person.staff_number):
                self._by_digits[digits].append(person)
        self._words = sorted(word for word in self._by_word if not word.isdigit())
        self._near: dict[str, set[int]] = {}

    def of(self, name: str, staff_number: str | None) -> list[PersonRecord]:
        """Two different staff numbers tell similar names apart, but not equal ones."""
        found = list(self._by_digits.get(digits_of(staff_number), ()))
        words = set(likeness(name).split())
        hits = Counter(place for word in words for place in self._near_to(word))
        similar = {p for p, count in hits.items() if count >= min(len(words), self._lengths[p])}
        similar.update(*(self._by_letters.get(letters, ()) for letters in _without_spaces(name)))
        for place in sorted(similar):
            known_as, person = self._names[place]
            if not (staff_number and person.staff_number) or likeness(known_as) == likeness(name):
                found.append(person)
        return list({person.id: person for person in found}.values())

    def _near_to(self, word: str) -> set[int]:
        """The names with this word, a slip of it, or a longer or shorter form, as Rob of Robert."""
        if word.isdigit():
            return self._by_word.get(word, set())
        if word not in self._near:
            slips = 2 if len(word) >= _LONG_WORD else 1
            close = process.extract(
                word, self._words, scorer=OSA.distance, score_cutoff=slips, limit=None
            )
            near = [other for other, _, _ in close]
            stem = _PET_ENDING.sub("", word)
            near += self._words[bisect(self._words, stem) : bisect(self._words, stem + "\uffff")]
            shorter = [word[:length] for length in range(1, len(word))]
            near += shorter + [each + end for each in shorter[2:] for end in _PET_ENDINGS]
            self._near[word] = set().union(*(self._by_word.get(other, ()) for other in near))
        return self._near[word]


def _without_spaces(name: str) -> set[str]:
    """Starting from each word, so that "Mac Donald, Ann" shares one with "Ann MacDonald"."""
    words = [likeness(word).replace(" ", "") for word in re.findall(r"\w+", name)]
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}
