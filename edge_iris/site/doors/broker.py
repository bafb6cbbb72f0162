"""Which broker a site uses. Each door learns it from its next bundle."""

import ipaddress
import re
import secrets
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.terms import Broker
from edge_iris.site.doors import certificates
from edge_iris.site.site import Site

SITE_USER = "site"
FIRST_HOME_USER = "home-assistant"
MAX_AUTHORITY_BYTES = 2**19

_PORTS = {"mqtts": 8883, "mqtt": 1883}
_FORMER_KEPT = 3
_LONGEST_LOGIN = 1000
_HOST_NAME = re.compile(r"(?=.{1,253}$)\w[\w-]*(\.[\w-]+)*", re.ASCII)


def is_linked(site: Site) -> bool:
    return site.settings.link.broker is not None


def require_link(site: Site) -> None:
    if not is_linked(site):
        raise EdgeIrisError("This site has no link to its doors.", Remedy(Step.LINK))


def clean_host(text: str) -> str:
    host = text.strip().strip("[]").rstrip(".").lower()
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        if _HOST_NAME.fullmatch(host) and not host.replace(".", "").isdecimal():
            return host
    else:
        if not address.is_unspecified and "%" not in host:
            return str(address)
    raise EdgeIrisError(
        f'"{text}" cannot be the broker\'s host. Give the name or address by which the doors reach '
        "it, such as broker.example.org or 192.168.1.5."
    )


def parse_broker(url: str, user: str = "", password: str = "", authority: bytes = b"") -> Broker:
    """`authority` is the content of a CA file."""
    unfit = EdgeIrisError("Give the broker as mqtts://HOST:PORT or, without TLS, mqtt://HOST:PORT.")
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise unfit from None
    if parts.password is not None:
        raise EdgeIrisError("Leave the password out of the broker's address, where others see it.")
    if parts.scheme not in _PORTS or not parts.hostname or parts.path.strip("/") or port == 0:
        raise unfit
    tls, user = parts.scheme == "mqtts", user or unquote(parts.username or "")
    if authority and not tls:
        raise EdgeIrisError("A CA is for a broker with TLS. Begin its address with mqtts://.")
    if password and not user:
        raise EdgeIrisError("A password needs a user name.")
    if not (user + password).isprintable() or len(user + password) > _LONGEST_LOGIN:
        raise EdgeIrisError("The user name or the password is too long, or is not text.")
    host, port = clean_host(parts.hostname), port or _PORTS[parts.scheme]
    broker = Broker(host, port, tls, user=user, password=password)
    if not authority:
        return replace(broker, public_authorities=tls)
    try:
        if len(authority) <= MAX_AUTHORITY_BYTES:
            return replace(broker, authority=certificates.read_authorities(authority)[0])
    except ValueError:
        pass
    raise EdgeIrisError("The CA file is not a certificate, in PEM or DER.")


def link_site(site: Site, broker: Broker) -> Broker:
    """Without a CA or a login, the broker may be the site's own at another address."""
    with site.transaction():
        secret = site.settings.link.authority
        if secret and broker.public_authorities and not broker.user:
            broker = replace(own_broker(secret, broker.host, broker.port), public_authorities=True)
        use_broker(site, broker)
        return broker


def own_broker(secret: bytes, host: str, port: int) -> Broker:
    identity = "".join(certificates.client_identity(secret, SITE_USER))
    return Broker(host, port, True, certificates.authority_certificate(secret), identity)


def home_user(site: Site) -> str:
    """The name in Home Assistant's present certificate."""
    return (FIRST_HOME_USER, *site.settings.link.home_users)[-1]


def replace_home_user(site: Site) -> None:
    """Gives Home Assistant a new name, which takes effect with the broker's next files.

    The name is random, so that not even an old backup can make a certificate for it.
    """
    with site.transaction():
        link = site.settings.link
        if link.authority:
            users = (*link.home_users, f"{FIRST_HOME_USER}-{secrets.token_hex(8)}")
            site.save_settings(replace(site.settings, link=replace(link, home_users=users)))
            site.note("replaced Home Assistant's certificate")


def revoked_users(site: Site) -> tuple[str, ...]:
    """The names in the certificates of replaced door keys, and in Home Assistant's former ones."""
    settings = site.settings
    doors = (*settings.doors.values(), *settings.removed_doors.values())
    key_ids = [key_id.hex() for door in doors for key_id in door.former_key_ids]
    return *key_ids, *(FIRST_HOME_USER, *settings.link.home_users)[:-1]


def certificates_warning(site: Site) -> str:
    """Empty unless the site's own broker still accepts a certificate that has been replaced."""
    link = site.settings.link
    if not (link.broker and link.broker.identity):
        return ""
    accepted = set(revoked_users(site)) - set(link.revoked)
    is_home = {user.startswith(FIRST_HOME_USER) for user in accepted}
    owners = ["Home Assistant" if home else "a replaced door" for home in sorted(is_home)]
    if not owners:
        return ""
    return (
        f"The broker accepts the old certificate of {' and of '.join(owners)} until it is "
        "restarted with new files."
    )


def use_broker(site: Site, broker: Broker | None) -> None:
    """The site also stays on the previous broker, where its doors will hear of the new one."""
    with site.transaction():
        link = site.settings.link
        if broker == link.broker:
            return
        former = tuple(each for each in (*link.former, link.broker) if each and each != broker)
        if link.home_assistant and not _same_keeper(link.broker, broker):
            link = replace(link, home_assistant=None)
            site.note("turned Home Assistant off, since it was on for another broker")
        link = replace(link, broker=broker, former=former[-_FORMER_KEPT:])
        site.save_settings(replace(site.settings, link=link))
        site.note(f"linked the site to {broker.url}" if broker else "ended the link")


def _same_keeper(one: Broker | None, other: Broker | None) -> bool:
    """Whether it is one broker under a new login, or the site's own at a new address."""
    if not (one and other):
        return False
    # A broker with a public certificate may be anyone's, even if it accepts the site's login.
    return one.url == other.url or all(
        b.identity and not b.public_authorities for b in (one, other)
    )


def forget_former_brokers(site: Site, current: Broker | None) -> None:
    """Does nothing if another program has just changed the broker from `current`."""
    with site.transaction():
        link = site.settings.link
        if link.former and link.broker == current:
            site.save_settings(replace(site.settings, link=replace(link, former=())))


def broker_for(site: Site, door: str) -> Broker | None:
    """The broker in the door's bundle. On the site's own, the door's user name is its key id."""
    link = site.settings.link
    if not (link.broker and link.broker.identity and link.authority):
        return link.broker
    identity = certificates.client_identity(link.authority, site.door_key(door).key_id.hex())
    return replace(link.broker, identity="".join(identity))
