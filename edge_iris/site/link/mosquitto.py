"""The files with which Mosquitto serves one site."""

import getpass
import ipaddress
import os
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import secret_writer, write_atomically
from edge_iris.protocol.keys import new_secret
from edge_iris.protocol.link.envelope import TOPIC_ROOT, Topics
from edge_iris.protocol.link.home_topics import DISCOVERY_ROOT, HomeTopics
from edge_iris.protocol.link.mqtt import MAX_PACKET_BYTES, Connection
from edge_iris.protocol.stick import READABLE
from edge_iris.site.doors import certificates
from edge_iris.site.doors.broker import (
    FIRST_HOME_USER,
    SITE_USER,
    clean_host,
    home_user,
    own_broker,
    revoked_users,
    use_broker,
)
from edge_iris.site.site import Site

CONFIG_NAME = "mosquitto.conf"
CHANGES_PER_SAVE = 1000

_FIRST_LINE = "# Written by edge-iris broker, which writes it anew when it is run again.\n"
_SERVICE_USER = "mosquitto"
_CONFIG = """\
listener {port}{only_at}
cafile {authority}
certfile {certificate}
keyfile {key}
crlfile {revoked}
require_certificate true
use_identity_as_username true
allow_anonymous false
acl_file {rules}

max_packet_size {max_packet}
max_queued_bytes {max_queued}
set_tcp_nodelay true

# A door that is off finds its bundle here. The broker saves after so many changes, and the site
# makes that many whenever it leaves a bundle waiting. So an idle broker writes nothing.
persistence true
persistence_location {data}{separator}
autosave_on_changes true
autosave_interval {changes}
"""
_HOME = HomeTopics(Topics(bytes(16)))
_HOME_WRITES = "\n".join(
    f"pattern write {topic.replace(_HOME.device, '%u')}"
    for topic in (*_HOME.retained, _HOME.entry, _HOME.echo)
)
_RULES = f"""\
# A door's certificate names its key id, so a new door needs no line here.
pattern read {TOPIC_ROOT}/%u/to-door/#
pattern write {TOPIC_ROOT}/%u/to-site
pattern read {TOPIC_ROOT}/%u/home/+
pattern read {DISCOVERY_ROOT}/status
# These are listed one by one, so that a stolen door cannot fill the broker with retained messages.
{_HOME_WRITES}

user {SITE_USER}
# An old backup can make the site's certificate, so that must not open a door.
topic deny {TOPIC_ROOT}/+/home/command
topic readwrite {TOPIC_ROOT}/#
topic write {DISCOVERY_ROOT}/+/+/+/config

# Its topics stay empty, and doors ignore it, until edge-iris home-assistant says otherwise.
user {{home_user}}
topic read {DISCOVERY_ROOT}/#
topic readwrite {DISCOVERY_ROOT}/status
topic read {TOPIC_ROOT}/+/home/+
topic write {TOPIC_ROOT}/+/home/command
"""


def write_broker(site: Site, host: str, port: int, folder: Path, runs_in: str = "") -> Path:
    """Write the broker's files, link the site to it, and return the config's path.

    `runs_in` is the folder's path on the computer that runs the broker, if that is another.
    """
    host, folder = clean_host(host), folder.absolute()
    _make_way(folder, runs_in)
    with site.transaction():
        link = site.settings.link
        secret, revoked = link.authority or new_secret(), revoked_users(site)
        site.save_settings(
            replace(site.settings, link=replace(link, authority=secret, revoked=revoked))
        )
        use_broker(site, own_broker(secret, host, port))
        certificate, key = certificates.server_identity(secret, host)
        home_certificate, home_key = certificates.client_identity(secret, home_user(site))
        for name, text in (
            ("broker.key", key),
            (f"{FIRST_HOME_USER}.key", home_key),
            ("access.acl", _RULES.format(home_user=home_user(site))),
        ):
            with secret_writer(folder / name) as file:
                file.write(text.encode())
        config = _config(host, port, runs_in or str(folder))
        if not runs_in and os.name == "posix":
            config += f"\n# If root starts it.\nuser {_reader_of(folder)}\n"
        for name, text in (
            ("ca.crt", certificates.authority_certificate(secret)),
            ("broker.crt", certificate),
            (f"{FIRST_HOME_USER}.crt", home_certificate),
            ("revoked.crl", certificates.revocation_list(secret, revoked)),
            (CONFIG_NAME, _FIRST_LINE + config),
        ):
            write_atomically(folder / name, text.encode(), READABLE)
            (folder / name).chmod(READABLE)
    return folder / CONFIG_NAME


def make_broker_save(connection: Connection) -> None:
    """Makes the site's own broker write what it holds to disk. Other brokers are left alone.

    MQTT has no command for that, but deleting a retained message counts as a change.
    """
    if connection.broker.identity:
        for left in reversed(range(CHANGES_PER_SAVE)):
            connection.publish(f"{TOPIC_ROOT}/save", b"", retain=True, confirm=not left)


def _make_way(folder: Path, runs_in: str) -> None:
    for path in (str(folder), runs_in):
        if not path.isprintable():
            raise EdgeIrisError(f"Mosquitto's config cannot name the folder {path!r}.")
    if folder.is_file():
        raise EdgeIrisError(f"{folder} is a file. Give a folder for the broker's files.")
    config = folder / CONFIG_NAME
    ours = config.is_file() and config.read_bytes().startswith(_FIRST_LINE.encode())
    if config.exists() and not ours:
        raise EdgeIrisError(f"{config} is another broker's, and was left alone. Give a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data").mkdir(mode=0o700, exist_ok=True)


def _config(host: str, port: int, folder: str) -> str:
    separator = "/" if "/" in folder else "\\"
    inside = folder.rstrip(separator) + separator
    return _CONFIG.format(
        port=port,
        only_at=f" {host}" if is_loopback(host) else "",
        authority=f"{inside}ca.crt",
        certificate=f"{inside}broker.crt",
        key=f"{inside}broker.key",
        revoked=f"{inside}revoked.crl",
        changes=CHANGES_PER_SAVE,
        rules=f"{inside}access.acl",
        data=f"{inside}data",
        separator=separator,
        max_packet=MAX_PACKET_BYTES,
        max_queued=16 * MAX_PACKET_BYTES,
    )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _reader_of(folder: Path) -> str:
    """The user that Mosquitto becomes before it reads its key. It is root only if it must be."""
    if os.getuid() == 0 and all(each.stat().st_mode & 1 for each in (folder, *folder.parents)):
        with suppress(LookupError):
            private = (folder / name for name in ("broker.key", "access.acl", "data"))
            for path in (*private, *(folder / "data").iterdir()):
                if not path.is_symlink():
                    shutil.chown(path, _SERVICE_USER)
            return _SERVICE_USER
    return getpass.getuser() if os.getuid() else "root"
