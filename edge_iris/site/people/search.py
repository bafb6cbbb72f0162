"""Searching for people as their names get typed: in any case or order, with or without accents."""

import re
import unicodedata

from anyascii import anyascii

from edge_iris.protocol.names import name_key
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site

# Only these are spelt in ASCII for a search: else one for 李 would find every "li".
_LATIN = re.compile("[\u0080-\u02ff\u1e00-\u1eff\u2010-\u201f]+")
_APOSTROPHES = str.maketrans("", "", "'`")
# What a file manager or a person adds to the name of a second folder.
_COPY_MARK = re.compile(r"(?<=\w)(?:[ _-]+(?:copy(?: \d+)?|new|old)| *\([^()]*\))+$")
_LEAST_LETTERS_FOR_A_SLIP = 6  # Among shorter names, one letter makes another name.
_SEPARATORS = re.compile(r"[\s,.;-]+")


def search_people(
    site: Site, text: str = "", *, group: str | None = None, status: PersonStatus | None = None
) -> list[PersonRecord]:
    """Those whose names, old or new, staff number or groups hold every word of `text`.

    First come those whom `text` names exactly, then those with its `likeness`, then the rest;
    each lot by name.
    """
    words = _SEPARATORS.sub(" ", _folded(text)).split()
    with site.reading():
        group = site.group(group).name if group else None
        entries = site.derived("search", lambda: _entries(site))
        meant = {person.id for person in site.meant_by(text)}
    found = [
        person
        for haystack, person in entries
        if (status is None or person.status == status)
        and (group is None or group in person.groups)
        and (person.id in meant or all(word in haystack for word in words))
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
    entries = [
        (_folded(" ".join((p.name, "", *p.former_names, p.staff_number or "", *p.groups))), p)
        for p in site.people()
    ]
    return sorted(entries, key=lambda entry: entry[0])
