"""Searching for people as their names get typed: in any case or order, with or without accents."""

import re
import unicodedata
from contextlib import suppress

from anyascii import anyascii

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import parse_card
from edge_iris.protocol.names import name_key
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site

# Only Latin letters are spelt in ASCII. Otherwise a search for 李 would find every "li".
_LATIN = re.compile("[\u0080-\u02ff\u1e00-\u1eff\u2010-\u201f]+")
# Chinese, Japanese and Korean names are written with no space, and the family name first.
_UNSPACED = re.compile("[\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_APOSTROPHES = str.maketrans("", "", "'`")
# What a file manager or a person adds to the name of a second folder.
_COPY_MARK = re.compile(r"(?<=\w)(?:[ _-]+(?:copy(?: \d+)?|new|old)| *\([^()]*\))+$")
_LEAST_LETTERS_FOR_A_SLIP = 6  # Among shorter names, one letter makes another name.
_SEPARATORS = re.compile(r"[\s,.;-]+")


def search_people(
    site: Site, text: str = "", *, group: str | None = None, status: PersonStatus | None = None
) -> list[PersonRecord]:
    """Those whose names, old or new, staff number or groups hold every word of `text`.

    A whole card number also finds its holder. Those whom `text` names exactly come first, then
    those with its `likeness`, and then the rest. Each lot is in the order of names.
    """
    words = list(
        zip(*(_SEPARATORS.sub(" ", each).split() for each in _spellings(text)), strict=True)
    )
    with site.reading():
        group = site.group(group).name if group else None
        entries = site.derived("search", lambda: _entries(site))
        meant = {person.id for person in site.meant_by(text)}
    meant |= _card_holders(text, [person for _, person in entries])
    for plain, spelt_out in words:
        entries = [
            (haystack, person)
            for haystack, person in entries
            if plain in haystack or spelt_out in haystack or person.id in meant
        ]
    found = [
        person
        for _, person in entries
        if (status is None or person.status == status) and (group is None or group in person.groups)
    ]
    if words:
        alike = likeness(text)
        found.sort(key=lambda person: (person.id not in meant, likeness(person.name) != alike))
    return found


def resembling(site: Site, name: str) -> list[PersonRecord]:
    """Those whose name, or a former one, has the `likeness` of `name`; by today's names first.

    The index behind it is made again after any change, so ask about many names before changing.
    """
    return site.derived("likeness", lambda: _by_likeness(site)).get(likeness(name), [])


def likeness(name: str) -> str:
    """Equal for names that differ only in case, accents, punctuation and the order of words."""
    plain = name if name.isascii() else anyascii(name_key(name))
    return " ".join(sorted(re.findall(r"\w+", plain.lower().translate(_APOSTROPHES)))) or name


def near_spellings(name: str) -> list[str]:
    """Keys that two names share if they differ by a slip: a letter, a space or a middle name.

    The closest come first. Digits must be equal, because numbered names differ in nothing else.
    """
    words = _words(name)
    forms = ["".join(sorted(words)), "".join(words), "".join(reversed(words))]
    if len(words) > 2 and "".join(words).isalpha():
        forms.append("".join(sorted([words[0], words[-1]])))
    shortened = [
        form[:n] + form[n + 1 :]
        for form in dict.fromkeys(forms)
        if len(form) >= _LEAST_LETTERS_FOR_A_SLIP
        for n, letter in enumerate(form)
        if letter.isalpha()
    ]
    return list(dict.fromkeys([*forms, *shortened]))


def ways_to_write(name: str) -> set[str]:
    """The keys to file a name under, so that the `near_spellings` of a short form find it too."""
    words = _words(name)
    if len(words) < 2 or not "".join(words).isalpha():
        return set(near_spellings(name))
    first, last = words[0], words[-1]
    return {*near_spellings(name), first, last, first[0] + last, first + last[0]}


def _words(name: str) -> list[str]:
    plain = anyascii(name_key(name)).lower().translate(_APOSTROPHES)
    return re.findall(r"[a-z0-9]+", _COPY_MARK.sub("", plain)) or [name_key(name)]


def _card_holders(text: str, people: list[PersonRecord]) -> set[int]:
    """The facility code may be left out, since many cards have only the number printed on them."""
    with suppress(EdgeIrisError):
        if text.strip().isdecimal():
            number = parse_card(f"0:{text}").number
            return {each.id for each in people if each.card and each.card.number == number}
        card = parse_card(text)
        return {each.id for each in people if each.card == card}
    return set()


def _spellings(text: str) -> tuple[str, str]:
    """Müller is typed both as "muller" and as "mueller"."""
    plain = _folded(text)
    return plain, plain if text.isascii() else _folded(name_key(text).translate(_SPELT_OUT))


def _folded(text: str) -> str:
    if not text.isascii():
        latin = _LATIN.sub(lambda found: anyascii(found[0]), name_key(text))
        letters = unicodedata.normalize("NFKD", latin)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.lower().translate(_APOSTROPHES)


def _by_likeness(site: Site) -> dict[str, list[PersonRecord]]:
    people = site.people()
    names = [(person.name, person) for person in people]
    names += [(name, person) for person in people for name in person.former_names]
    index: dict[str, dict[int, PersonRecord]] = {}
    for name, person in names:
        index.setdefault(likeness(name), {})[person.id] = person
    return {key: list(found.values()) for key, found in index.items()}


def _entries(site: Site) -> list[tuple[str, PersonRecord]]:
    entries = zip(site.of_each_person(_haystack), site.people(), strict=True)
    return sorted(entries, key=lambda entry: entry[0])


def _haystack(person: PersonRecord) -> str:
    """All the text that finds a person. It starts with their name, so that it sorts by that."""
    texts = [person.name, "", *person.former_names, person.staff_number or "", *person.groups]
    for name in person.name, *person.former_names:
        if len(parts := _UNSPACED.findall(name)) > 1:
            texts += ["".join(parts), "".join([parts[-1], *parts[:-1]])]
    return " ".join(dict.fromkeys(_spellings(" ".join(texts))))
