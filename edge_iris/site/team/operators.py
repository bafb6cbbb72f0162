"""Operators: those who sign in to a served site, each with a password and a role.

A password decrypts nothing. The server holds the site's keys, and decides what a role may do.
"""

import threading
import unicodedata
from datetime import date
from enum import StrEnum
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from msgspec import Struct
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.keys import new_secret
from edge_iris.protocol.names import clean_name, name_key
from edge_iris.site.site import NotFoundError, Site

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 200

_VALUE = "operators"
_HASHER = PasswordHasher()
_hashing = threading.Lock()  # Each hash takes 64 MB, so they take turns.


class Role(StrEnum):
    ADMIN = "admin"
    RECEPTION = "reception"
    AUDITOR = "auditor"


class Operator(Struct, frozen=True):
    name: str
    role: Role
    password_hash: str
    added_on: date

    def __repr__(self) -> str:
        return f"Operator(name={self.name!r})"  # Keeps the hash out of logs.


def operators(site: Site) -> list[Operator]:
    return [operator for _, operator in sorted(_stored(site).items())]


def restored_operators_warning(site: Site) -> str:
    """A backup also brings back removed operators and old passwords. Empty if it has none."""
    names = ", ".join(f"{each.name} ({each.role})" for each in operators(site))
    return names and f"These operators can sign in, with that day's passwords: {names}."


def find_operator(site: Site, name: str) -> Operator | None:
    return _stored(site).get(name_key(name))


def operator_named(site: Site, name: str) -> Operator:
    if operator := find_operator(site, name):
        return operator
    raise NotFoundError(f'The site has no operator called "{name}".')


def require_free_name(site: Site, name: str) -> None:
    if existing := find_operator(site, clean_name(name)):
        raise EdgeIrisError(f'The site already has an operator called "{existing.name}".')


def add_operator(site: Site, name: str, role: Role, password: str) -> Operator:
    operator = Operator(clean_name(name), role, _hash(password), date.today())
    with site.transaction():
        require_free_name(site, name)
        return _save(site, operator, f'added the operator "{operator.name}" as {role}')


def set_password(site: Site, name: str, password: str) -> Operator:
    hashed = _hash(password)
    with site.transaction():
        operator = replace(operator_named(site, name), password_hash=hashed)
        return _save(site, operator, f'changed the password of the operator "{operator.name}"')


def set_role(site: Site, name: str, role: Role) -> Operator:
    with site.transaction():
        operator = operator_named(site, name)
        if operator.role == role:
            return operator
        change = f'gave the operator "{operator.name}" the role {role}'
        return _save(site, replace(operator, role=role), change)


def remove_operator(site: Site, name: str) -> Operator:
    """The history goes on naming them."""
    with site.transaction():
        operator = operator_named(site, name)
        site.save_value(_VALUE, {k: each for k, each in _stored(site).items() if each != operator})
        site.note(f'removed the operator "{operator.name}"')
        return operator


def authenticate(site: Site, name: str, password: str) -> Operator | None:
    """A name that does not exist takes as long to refuse as a wrong password."""
    operator = find_operator(site, name)
    hashed = operator.password_hash if operator else _hash_of_nobody()
    try:
        with _hashing:
            _HASHER.verify(hashed, _as_typed(password))
    except VerificationError:
        return None
    return operator


def browser_mark(site: Site, name: str) -> str:
    """A value that only a browser where this operator has signed in can know."""
    operator = find_operator(site, name)
    secret = operator.password_hash.encode() if operator else new_secret()
    return site.vault.tag("known browser", secret).hex()


def _stored(site: Site) -> dict[str, Operator]:
    return site.derived(_VALUE, lambda: site.value(_VALUE, dict[str, Operator]) or {})


def _save(site: Site, operator: Operator, change: str) -> Operator:
    site.save_value(_VALUE, _stored(site) | {name_key(operator.name): operator})
    site.note(change)
    return operator


def _hash(password: str) -> str:
    if len(password.strip()) < SHORTEST_PASSWORD or len(password) > LONGEST_PASSWORD:
        raise EdgeIrisError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters. "
            "Four random words will do."
        )
    with _hashing:
        return _HASHER.hash(_as_typed(password))


@cache
def _hash_of_nobody() -> str:
    return _hash(new_secret().hex())


def _as_typed(password: str) -> bytes:
    # Keyboards differ in how they encode an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
