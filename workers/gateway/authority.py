"""The certificate authority that sandboxes trust, so that the gateway can fill in secrets.

Its key follows from the server's secret key, so it is stored nowhere, and is the same on each host.
"""

import os
import ssl
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from forkyard.config import config
from sandboxes import gateways, sealing

_NAME = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Forkyard gateway")])
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)
_PEM = serialization.Encoding.PEM


def host_bundle() -> bytes:
    """The authorities that the host trusts. Root may be able to read them where others cannot."""
    for name in filter(None, (os.environ.get("SSL_CERT_FILE"), *_SYSTEM_BUNDLES)):
        if Path(name).is_file():
            return Path(name).read_bytes()
    return b""


def certificate() -> bytes:
    key = _key("gateway authority")
    usage = dict.fromkeys(
        (
            *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment"),
            *("key_agreement", "encipher_only", "decipher_only"),
        ),
        False,
    )
    builder = (
        _builder(_NAME, key, days=3650)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.KeyUsage(key_cert_sign=True, crl_sign=True, **usage), critical=True)
    )
    return builder.sign(key, hashes.SHA256()).public_bytes(_PEM)


@cache
def verifying() -> ssl.SSLContext:
    """For the real server. It does not trust this authority."""
    context = ssl.create_default_context(cafile=config().host_authorities)
    context.set_alpn_protocols(["http/1.1"])
    return context


def posing_as(host: str) -> ssl.SSLContext:
    return _posing_as(host, datetime.now(UTC).toordinal())


@lru_cache(maxsize=256)
def _posing_as(host: str, _day: int) -> ssl.SSLContext:
    key, signer = _key("gateway server"), _key("gateway authority")
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host[:64])])
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    leaf = (
        _builder(subject, key, days=30)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .add_extension(signed_by, critical=False)
        .sign(signer, hashes.SHA256())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    plainly = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    gateways.load_identity(context, leaf.public_bytes(_PEM) + key.private_bytes(_PEM, *plainly))
    return context


@cache
def _key(purpose: str) -> ec.EllipticCurvePrivateKey:
    # One bit less keeps it below the curve's order.
    number = int.from_bytes(sealing.derived_key(purpose)) >> 1
    return ec.derive_private_key(number, ec.SECP256R1())


def _builder(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, days: int
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer_name=_NAME,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=days),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
