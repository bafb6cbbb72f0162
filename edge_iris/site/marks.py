"""What the site remembers of people and files that it no longer holds: keyed hashes alone.

They keep an old folder, stick or roster from bringing back what was taken out on purpose.
"""

from collections.abc import Iterable

from edge_iris.bundle.names import name_key, staff_key
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site
from edge_iris.site.store import marks as rows


def mark_erased(site: Site, person: PersonRecord) -> None:
    names = (person.name, *person.former_names)
    tags = [site.name_tag(name) for name in names]
    if number := person.staff_number:
        tags += [_numbered_name_tag(site, name, number) for name in names]
        tags.append(_had_number_tag(site, person.id))
    rows.add(site.database, tags, person.id)


def was_erased(site: Site, name: str, staff_number: str | None = None) -> bool:
    """Whether this was an erased person, and is nobody now. Another staff number is a namesake."""
    with site.reading():
        erased = erased_under(site, name)
        if erased is None or (staff_number and site.numbered(staff_number)):
            return False
        if staff_number and rows.person_of(site.database, _had_number_tag(site, erased)):
            return bool(rows.person_of(site.database, _numbered_name_tag(site, name, staff_number)))
        return not site.named(name)


def erased_under(site: Site, name: str) -> int | None:
    """The id of the last person to be erased who had this name."""
    return rows.person_of(site.database, site.name_tag(name))


def mark_files(site: Site, person: int, digests: Iterable[bytes]) -> None:
    """Remember, by their SHA-256, that these files were `person`'s."""
    rows.add(site.database, (site.vault.tag("image", digest) for digest in digests), person)


def former_owner(site: Site, digest: bytes) -> int | None:
    return rows.person_of(site.database, site.vault.tag("image", digest))


def _numbered_name_tag(site: Site, name: str, staff_number: str) -> bytes:
    both = f"{name_key(name)}\n{staff_key(staff_number)}"
    return site.vault.tag("numbered name", both.encode(errors="surrogatepass"))


def _had_number_tag(site: Site, person: int) -> bytes:
    return site.vault.tag("had a staff number", str(person).encode())
