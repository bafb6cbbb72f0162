"""The certificate of a served site: the one that is given, or one that the site makes itself."""

import ipaddress
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NoReturn

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically
from edge_iris.site.site import Site

CERTIFICATE_NAME, KEY_NAME = "serve.crt", "serve.key"

_LIFETIME = timedelta(days=820)  # Apple's systems refuse one that lasts more than 825 days.
_RENEWED_WITHIN = timedelta(days=60)


def given_context(certificate: Path, key: Path) -> ssl.SSLContext:
    def refuse_password() -> NoReturn:
        raise EdgeIrisError(f"{key} is locked by a password. Give a key without one.")

    for path in (certificate, key):
        path.open("rb").close()  # OpenSSL would not say which file it cannot read.
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, refuse_password)
    except ssl.SSLError:
        raise EdgeIrisError(
            f"{certificate} and {key} must be a certificate and its own key, in PEM format."
        ) from None
    return context


def own_context(site: Site, hosts: Sequence[str]) -> tuple[ssl.SSLContext, str]:
    """Also returns the certificate's SHA-256 fingerprint, for colleagues to check.

    The certificate is kept in the site's folder, so that browsers ask about it only once. Its key
    is encrypted under the site's.
    """
    certificate, key = site.path / CERTIFICATE_NAME, site.path / KEY_NAME
    password = site.vault.tag("key of the served page", b"").hex().encode()
    names = [_subject_name(host) for host in hosts]
    if not _is_usable(certificate, key, password, names):
        _make(certificate, key, password, names)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key, password)
    digest = x509.load_pem_x509_certificate(certificate.read_bytes()).fingerprint(hashes.SHA256())
    return context, digest.hex()


def _subject_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _is_usable(
    certificate: Path, key: Path, password: bytes, names: list[x509.GeneralName]
) -> bool:
    try:
        made = x509.load_pem_x509_certificate(certificate.read_bytes())
        public = serialization.load_pem_private_key(key.read_bytes(), password).public_key()
        covered = made.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (FileNotFoundError, ValueError, TypeError, x509.ExtensionNotFound):
        return False
    first, last = made.not_valid_before_utc, made.not_valid_after_utc - _RENEWED_WITHIN
    is_current = first <= datetime.now(UTC) < last
    return is_current and public == made.public_key() and set(names) <= set(covered)


def _make(certificate: Path, key: Path, password: bytes, names: list[x509.GeneralName]) -> None:
    private = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Edge Iris")])
    start = datetime.now(UTC) - timedelta(days=1)
    made = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(private.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        # A computer that is told to trust this certificate then trusts no other because of it.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(private, hashes.SHA256())
    )
    pem, encryption = serialization.Encoding.PEM, serialization.BestAvailableEncryption(password)
    write_atomically(key, private.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption))
    write_atomically(certificate, made.public_bytes(pem))
