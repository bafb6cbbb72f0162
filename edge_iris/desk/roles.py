"""What each role may do on a served site. A route that is not in the table is refused to all.

Whoever unlocks `edge-iris desk` has the passphrase, and so may do everything.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from flask import current_app, g
from werkzeug.exceptions import HTTPException

from edge_iris.desk.http import session
from edge_iris.enrollment.outcomes import PersonOutcome
from edge_iris.enrollment.pictures import Verdict
from edge_iris.site.team.operators import Role

_ADMIN = frozenset([Role.ADMIN])
_RECEPTION = _ADMIN | {Role.RECEPTION}
_AUDITOR = _ADMIN | {Role.AUDITOR}
_EVERY_ROLE = frozenset(Role)

# Each blueprint's endpoints, under the roles that may use them.
_TABLE = {
    _EVERY_ROLE: {
        "closures": "index",
        "doors": "index show",
        "gate": "lock stay",
        "groups": "index show",
        "link": "alerts",
        "log": "as_csv index",
        "people": "index show",
        "sign_in": "change_password password",
        "site": "overview",
    },
    _RECEPTION: {
        "camera": "close enrol frame start step",
        "closures": "lock_down",
        "enrol": "add_images answer discard_capture enrol enrol_waiting name_images picture "
        "result start",
        "groups": "join",
        "link": "capture discard unlock",
        "people": "add set_status",
        "rules": "dates join leave",
    },
    _AUDITOR: {
        "site": "changes changes_as_csv retention",
    },
    _ADMIN: {
        "alerts": "add index remove send_test",
        "closures": "add_holidays lift remove_holidays",
        "doors": "config configure empty_bundle export export_all key pair read_stick remove "
        "replace_key",
        "enrol": "enrol_captures",
        "gate": "restore",
        "groups": "add allow disallow remove",
        "log": "set_limit",
        "operators": "add index remove set_password set_role",
        "people": "consent erase erase_due export picture remove_picture rename save_card "
        "staff_number",
        "roster": "accept answer cancel dismiss export forget index map_heading map_value upload",
        "rules": "allow clear disallow waive_reflex",
        "site": "back_up change_passphrase confirm confirm_list download set_retention settings",
    },
}
GRANTS = {
    f"{blueprint}.{name}": roles
    for roles, blueprints in _TABLE.items()
    for blueprint, names in blueprints.items()
    for name in names.split()
}


def is_admin() -> bool:
    if "session" not in g:
        return False
    operator = session().operator
    return operator is None or operator.role is Role.ADMIN


def allows(endpoint: str, values: Mapping[str, Any], fields: Mapping[str, str]) -> bool:
    """Whether this session may use the endpoint, with these `values` in its path and `fields`."""
    operator = session().operator
    if operator is None:
        return True
    if operator.role not in GRANTS.get(endpoint, ()):
        return False
    return operator.role is not Role.RECEPTION or _within_receptions_part(endpoint, values, fields)


def may(target: str, method: str = "POST") -> bool:
    """For a template to leave out what would be refused. `target` is an endpoint or an address."""
    if "session" not in g:
        return False
    if is_admin():
        return True
    if not target.startswith("/"):
        return allows(target, {}, {})
    address = urlsplit(target)
    try:
        endpoint, values = current_app.url_map.bind("").match(unquote(address.path), method)
    except HTTPException:
        return False
    return allows(endpoint, values, dict(parse_qsl(address.query)))


def _within_receptions_part(
    endpoint: str, values: Mapping[str, Any], fields: Mapping[str, str]
) -> bool:
    """Some of reception's routes could also do what only an admin may."""
    if endpoint == "people.set_status":
        return values.get("change") in ("suspend", "revoke")
    if not endpoint.startswith(("enrol.", "camera.")):
        return True
    # Replacing would hand a person's doors to another eye. The other two answers could undo an
    # erasure or a revocation.
    if fields.get("replace") or fields.get("again") or fields.get("new_person"):
        return False
    enrolment = session().held.enrolment
    outcomes = enrolment.people[values["person"] :] if enrolment and "person" in values else []
    if fields.get("other_eye"):
        return bool(outcomes) and not fields.get("person") and _is_being_enrolled(outcomes[0])
    # What a door captured is sealed for the site. Reception sees only the pictures that it brought.
    return not (endpoint == "enrol.picture" and outcomes and outcomes[0].submission.capture)


def _is_being_enrolled(outcome: PersonOutcome) -> bool:
    """An unmatched eye may join a newcomer, or someone whose known eye has just come with it."""
    site = session().site
    meant = [site.person(outcome.person.id)] if outcome.person else []
    meant += site.meant_by(outcome.submission.person)
    just_enrolled = any(each.verdict is Verdict.ENROLLED for each in outcome.pictures)
    return just_enrolled or not any(person.eyes for person in meant)
