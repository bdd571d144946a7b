"""Reaching a host's gateway: by a unix socket, by TCP, or by TLS.

TLS needs no files. Both ends hold one certificate that follows from the server's secret key, and
each accepts no other.
"""

import asyncio
import os
import ssl
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from guest.protocol import Link
from sandboxes.sealing import derived_key

CONNECT_TIMEOUT_S = 5


async def connect(url: str, make_link: Callable[[], Link]) -> Link:
    """Raises OSError."""
    loop, parts = asyncio.get_running_loop(), urlsplit(url)
    if parts.scheme == "unix":
        return (await loop.create_unix_connection(make_link, parts.path))[1]
    context = tls(is_server=False) if parts.scheme == "tls" else None
    async with asyncio.timeout(CONNECT_TIMEOUT_S):
        made = await loop.create_connection(
            make_link, parts.hostname or "", parts.port or 0, ssl=context
        )
    return made[1]


@cache
def tls(*, is_server: bool) -> ssl.SSLContext:
    key = Ed25519PrivateKey.from_private_bytes(derived_key("gateway links"))
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Forkyard gateway links")])
    # Nothing here varies, so every machine makes the same bytes.
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=1,
        not_valid_before=datetime(2020, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 1, 1, tzinfo=UTC),
    ).sign(key, None)
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=certificate.public_bytes(pem).decode())
    plainly = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    load_identity(context, certificate.public_bytes(pem) + key.private_bytes(pem, *plainly))
    return context


def load_identity(context: ssl.SSLContext, certificate_and_key: bytes) -> None:
    # OpenSSL loads a key only from a file. This one is in memory.
    with open(os.memfd_create("certificate"), "wb", buffering=0) as file:
        file.write(certificate_and_key)
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
