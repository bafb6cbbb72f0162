"""Where a site's alerts go, and what it remembers of them across a restart.

An Apprise URL usually holds a password or a token. It is stored encrypted, and never shown again.
"""

import logging
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec import Struct, field
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.site.logs.reading import LogFollower
from edge_iris.site.site import NotFoundError, Site
from edge_iris.site.store import values

if TYPE_CHECKING:
    from apprise import Apprise

_SERVICES, _MEMORY = "alert services", "alert memory"
_LONGEST_URL = 2000
# Apprise gives up after 4 s. A slower service would then get the same alert at every retry.
_ANSWER_SECONDS = 45.0
# In other kinds of URL, a token may stand in the place of the host.
_WITH_A_HOST = ("form", "json", "mailto", "xml")


class AlertService(Struct, frozen=True):
    """`label` tells it from the others and holds no secret. With `names`, alerts name people."""

    id: int
    url: str
    label: str
    names: bool
    added_on: date

    def __repr__(self) -> str:
        return f"AlertService(label={self.label!r})"


class Tone(StrEnum):
    """The values are Apprise's types of notification."""

    RAISED = "failure"
    CLEARED = "success"
    TEST = "info"


class Alert(Struct, frozen=True):
    title: str
    body: str
    tone: Tone


class Raised(Struct):
    """Something that has been reported and has not cleared. `told` has the services' ids."""

    title: str
    told: set[int] = field(default_factory=set)


class AlertMemory(Struct):
    """`raised` is keyed by kind, door and detail. `outbox` has each service's unsent alerts."""

    log_place: int = 0
    raised: dict[tuple[str, str | None, str], Raised] = field(default_factory=dict)
    outbox: dict[int, list[Alert]] = field(default_factory=dict)


class _Services(Struct, frozen=True):
    each: tuple[AlertService, ...] = ()
    ever: int = 0


def alert_services(site: Site) -> tuple[AlertService, ...]:
    return _stored(site).each


def add_service(site: Site, url: str, *, names: bool = False) -> AlertService:
    """Adding a URL again only changes whether it gets names."""
    url = url.strip()
    label = _label(url)
    with site.transaction():
        stored = _stored(site)
        if not stored.each:
            # What happened while nobody wanted alerts is not reported now.
            save_memory(site, AlertMemory(LogFollower(site).place))
        service = AlertService(stored.ever + 1, url, label, names, date.today())
        if known := next((each for each in stored.each if each.url == url), None):
            service = replace(known, names=names)
        if service != known:
            each = sorted([service, *(s for s in stored.each if s != known)], key=lambda s: s.id)
            site.save_value(_SERVICES, _Services(tuple(each), max(stored.ever, service.id)))
            site.note(f"set alerts to go to {label}, {'with' if names else 'without'} names")
        return service


def service_named(site: Site, which: str) -> AlertService:
    """`which` is the service's number or its whole URL."""
    for service in alert_services(site):
        if which.strip() in (str(service.id), service.url):
            return service
    raise NotFoundError("No alert service has that number or URL.")


def remove_service(site: Site, which: str) -> AlertService:
    with site.transaction():
        stored, service = _stored(site), service_named(site, which)
        others = tuple(each for each in stored.each if each != service)
        site.save_value(_SERVICES, replace(stored, each=others))
        if not others:
            save_memory(site, AlertMemory())
        site.note(f"stopped the alerts to {service.label}")
        return service


def load_memory(site: Site) -> AlertMemory:
    with site.reading():
        return site.value(_MEMORY, AlertMemory) or AlertMemory()


def save_memory(site: Site, memory: AlertMemory) -> None:
    # `Site.save_value` would make the site work out who may pass all over again.
    with site.transaction():
        values.put(site.database, _MEMORY, site.encrypt(memory, _MEMORY))


def client_for(url: str) -> "Apprise":
    from apprise import Apprise, AppriseAsset

    client = Apprise(asset=AppriseAsset(app_id="Edge Iris", app_desc="Edge Iris", async_mode=False))
    service = Apprise.instantiate(url, client.asset) if len(url) <= _LONGEST_URL else None
    if service is None:
        raise EdgeIrisError(
            "Apprise cannot use that URL. A webhook is like jsons://HOST/PATH, and email is like "
            "mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS."
        )
    service.socket_read_timeout = max(service.socket_read_timeout, _ANSWER_SECONDS)
    client.add(service)
    return client


def send(client: "Apprise", alert: Alert) -> bool:
    """Returns whether the service took it."""
    return bool(client.notify(alert.body, alert.title, alert.tone.value, body_format="text"))


def send_test(site: Site, service: AlertService) -> str:
    """Returns why it failed, or nothing if the service took it."""
    from apprise import LogCapture

    body = f"Alerts from the site {site.path.absolute().name} will arrive here."
    with LogCapture(level=logging.WARNING, fmt="%(message)s") as complaints:
        if send(client_for(service.url), Alert("Edge Iris: test", body, Tone.TEST)):
            return ""
        return " ".join(complaints.getvalue().split()) or "It gave no reason."


def _stored(site: Site) -> _Services:
    return site.derived(_SERVICES, lambda: site.value(_SERVICES, _Services) or _Services())


def _label(url: str) -> str:
    service = client_for(url)[0]
    scheme = urlsplit(service.url()).scheme
    shown = f" at {service.host}" if scheme.removesuffix("s") in _WITH_A_HOST else ""
    return f"{service.service_name}{shown}"
