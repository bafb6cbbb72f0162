"""What the site remembers of people and files that it no longer holds: keyed hashes alone.

They keep an old folder, stick or roster from bringing back what was taken out on purpose.
"""

from collections.abc import Collection, Iterable

from edge_iris.protocol.names import name_key, staff_key
from edge_iris.site.people.search import near_spellings, ways_to_write
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.site.store import tombstones as rows

ERASED_PERSON = "an erased person"

_ERASED_FILE, _REMOVED_FILE = "image", "removed image"


def mark_erased(site: Site, person: PersonRecord) -> None:
    names = (person.name, *person.former_names)
    tags = [site.name_tag(form) for name in names for form in (name, name_key(name))]
    tags += [_spelling_tag(site, spelling) for name in names for spelling in ways_to_write(name)]
    if number := person.staff_number:
        tags += [_numbered_name_tag(site, name, number) for name in names]
        tags += [site.name_tag(f"{name} ({number})") for name in names]
        tags += [site.name_tag(number), _had_number_tag(site, person.id)]
    rows.add(site.database, tags, person.id)


def mark_name_kept(site: Site, person: PersonRecord) -> None:
    rows.add(site.database, [_name_kept_tag(site, person.id)], person.id)


def only_name_kept(site: Site, person: PersonRecord) -> bool:
    """Whether their eyes were erased, and they have been neither enrolled nor reinstated since."""
    if person.eyes or person.status != PersonStatus.REVOKED:
        return False
    return rows.person_of(site.database, _name_kept_tag(site, person.id)) is not None


def was_erased(site: Site, name: str, staff_number: str | None = None) -> bool:
    """Whether only an erased person had this name. Another staff number makes it a namesake."""
    with site.reading():
        erased = erased_under(site, name)
        if erased is None or (staff_number and site.numbered(staff_number)):
            return False
        if staff_number and rows.person_of(site.database, _had_number_tag(site, erased)):
            return bool(rows.person_of(site.database, _numbered_name_tag(site, name, staff_number)))
        return not site.named(name)


def erased_under(site: Site, name: str) -> int | None:
    """The id of the last person to be erased who had this name."""
    tags = site.name_tag(name), site.name_tag(name_key(name))
    return rows.person_of(site.database, tags[0]) or rows.person_of(site.database, tags[1])


def like_an_erased_name(site: Site, name: str) -> bool:
    tags = [_spelling_tag(site, spelling) for spelling in near_spellings(name)]
    return bool(rows.people_of(site.database, tags))


def mark_came_back(site: Site, person: PersonRecord) -> None:
    """The user has said that this new record is the erased person of that name."""
    rows.add(site.database, [_came_back_tag(site, person)], person.id)


def came_back(site: Site, person: PersonRecord) -> bool:
    return rows.person_of(site.database, _came_back_tag(site, person)) is not None


def mark_erased_files(site: Site, person: int, digests: Iterable[bytes]) -> None:
    """A file is known by its SHA-256 digest."""
    rows.add(site.database, (site.vault.tag(_ERASED_FILE, digest) for digest in digests), person)


def mark_removed_files(site: Site, person: int, digests: Iterable[bytes]) -> None:
    rows.add(site.database, (site.vault.tag(_REMOVED_FILE, digest) for digest in digests), person)


def unmark_file(site: Site, digest: bytes) -> None:
    rows.delete(site.database, (site.vault.tag(k, digest) for k in (_ERASED_FILE, _REMOVED_FILE)))


def erased_files(site: Site, digests: Collection[bytes]) -> set[bytes]:
    """Those of the files that were an erased person's, even if they were removed before that."""
    erased = set(_owners(site, _ERASED_FILE, digests))
    for digest, number in removed_files(site, digests).items():
        if (person := site.find_person(number)) is None or only_name_kept(site, person):
            erased.add(digest)
    return erased


def removed_files(site: Site, digests: Collection[bytes]) -> dict[bytes, int]:
    """For each of the files that was removed, the id of the person whom it was removed from."""
    return _owners(site, _REMOVED_FILE, digests)


def _owners(site: Site, kind: str, digests: Collection[bytes]) -> dict[bytes, int]:
    by_tag = {site.vault.tag(kind, digest): digest for digest in digests}
    return {by_tag[tag]: n for tag, n in rows.people_of(site.database, list(by_tag)).items()}


def _spelling_tag(site: Site, spelling: str) -> bytes:
    return site.vault.tag("spelling", spelling.encode(errors="surrogatepass"))


def _came_back_tag(site: Site, person: PersonRecord) -> bytes:
    return site.vault.tag("came back", str(person.id).encode())


def _numbered_name_tag(site: Site, name: str, staff_number: str) -> bytes:
    both = f"{name_key(name)}\n{staff_key(staff_number)}"
    return site.vault.tag("numbered name", both.encode(errors="surrogatepass"))


def _name_kept_tag(site: Site, person: int) -> bytes:
    return site.vault.tag("name kept", str(person).encode())


def _had_number_tag(site: Site, person: int) -> bytes:
    return site.vault.tag("had a staff number", str(person).encode())
