"""The certificates of a site's own broker. They have no dates, so any clock accepts them.

Each is derived from the authority's secret and a name. So the site stores only that secret, a
door's certificate stays the same from bundle to bundle, and one is revoked by its name.
"""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edge_iris.protocol.keys import derive

_FIRST_DAY = datetime(1969, 12, 31, tzinfo=UTC)
_NO_END = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)  # RFC 5280, 4.1.2.5.
_AUTHORITY = "Edge Iris site authority"
_SIGNS_CERTIFICATES = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


def authority_certificate(secret: bytes) -> str:
    extensions = x509.BasicConstraints(ca=True, path_length=0), _SIGNS_CERTIFICATES
    return _certificate(secret, _AUTHORITY, *extensions)


def client_identity(secret: bytes, user: str) -> tuple[str, str]:
    """The certificate and key of whom the broker's rules call `user`."""
    usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])
    return _certificate(secret, user, usage), _pem(_key(secret, user))


def server_identity(secret: bytes, host: str) -> tuple[str, str]:
    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
    certificate = _certificate(secret, "broker", usage, x509.SubjectAlternativeName([name]))
    return certificate, _pem(_key(secret, "broker"))


def revocation_list(secret: bytes, users: Iterable[str]) -> str:
    revoked = [
        x509.RevokedCertificateBuilder(_serial_number(secret, user), _FIRST_DAY).build()
        for user in users
    ]
    builder = x509.CertificateRevocationListBuilder(
        _named(_AUTHORITY), _FIRST_DAY, _NO_END, revoked_certificates=revoked
    )
    return builder.sign(_key(secret, _AUTHORITY), None).public_bytes(Encoding.PEM).decode()


def read_authorities(data: bytes) -> tuple[str, float]:
    """A file's certificates as PEM, and when the last ends. Raises ValueError if it has none."""
    is_text = b"-----BEGIN" in data
    found = (
        x509.load_pem_x509_certificates(data) if is_text else [x509.load_der_x509_certificate(data)]
    )
    text = "".join(each.public_bytes(Encoding.PEM).decode() for each in found)
    return text, max(each.not_valid_after_utc.timestamp() for each in found)


def _certificate(secret: bytes, name: str, *extensions: x509.ExtensionType) -> str:
    signer, public = _key(secret, _AUTHORITY), _key(secret, name).public_key()
    builder = x509.CertificateBuilder(
        issuer_name=_named(_AUTHORITY),
        subject_name=_named(name),
        public_key=public,
        serial_number=_serial_number(secret, name),
        not_valid_before=_FIRST_DAY,
        not_valid_after=_NO_END,
    )
    for extension in (
        *extensions,
        x509.SubjectKeyIdentifier.from_public_key(public),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ):
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
    return builder.sign(signer, None).public_bytes(Encoding.PEM).decode()


def _serial_number(secret: bytes, name: str) -> int:
    return int.from_bytes(derive(secret, f"serial {name}")[:16])


def _key(secret: bytes, name: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(derive(secret, f"certificate {name}"))


def _pem(key: Ed25519PrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
