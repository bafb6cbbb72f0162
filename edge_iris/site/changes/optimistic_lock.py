"""Refusing a change that was made from a page which has gone out of date.

Each page carries a token for what it showed, and its forms send that token back.
"""

import hashlib

from msgspec import msgpack

from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.rules import rules_of_doors
from edge_iris.site.history import latest_change
from edge_iris.site.site import Site


class OutdatedViewError(EdgeIrisError):
    """The site has changed since the page was drawn."""


def person_token(site: Site, number: int) -> str:
    """The history counts too, since a suspension that was lifted and set again is a new one."""
    person = site.person(number)
    rules = [door_rules.rule(person) for door_rules in rules_of_doors(site)]
    return _token("person", number, (person, rules, latest_change(site, number)))


def groups_token(site: Site) -> str:
    return _token("groups", 0, site.groups())


def site_token(site: Site) -> str:
    """Goes out of date with any change, but not with bundles and receipts."""
    return _token("site", 0, latest_change(site))


def require_unchanged(site: Site, token: str) -> None:
    """Call this in the transaction of the change."""
    match token.split("-"):
        case ["person", number, _] if number.isdecimal() and len(number) < 19:
            what, fresh = site.label(site.person(int(number))), person_token(site, int(number))
        case ["groups", _, _]:
            what, fresh = "a group", groups_token(site)
        case _:
            what, fresh = "the site", site_token(site)
    if token != fresh:
        raise OutdatedViewError(
            f"Nothing was saved, because {what} has been changed in the meantime."
        )


def _token(kind: str, number: int, shown: object) -> str:
    digest = hashlib.sha256(msgpack.encode(shown, order="deterministic"))
    return f"{kind}-{number}-{digest.hexdigest()[:16]}"
