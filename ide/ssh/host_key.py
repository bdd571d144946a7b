"""The key by which clients know this server. It is given, derived, or made at first use."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from forkyard.config import config
from ide.accounts import public_keys
from sandboxes.errors import Unavailable
from sandboxes.sealing import derived_key


def file() -> Path:
    return config().app_dir / "ssh_host_key"


def from_settings() -> bytes | None:
    """Machines that share their settings share no folder, and must look like one."""
    if given := config().own_ssh_host_key:
        return f"{given}\n".encode()
    if config().is_secret_key_given:
        return _encoded(Ed25519PrivateKey.from_private_bytes(derived_key("ssh host key")))
    return None


def _encoded(key: Ed25519PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, serialization.NoEncryption())


def private() -> bytes:
    """In OpenSSH's format."""
    if settled := from_settings():
        return settled
    if not (path := file()).exists():
        made = _encoded(Ed25519PrivateKey.generate())
        # Linked into place, so that of two processes at once only one wins.
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
            draft.write(made)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_bytes()


def public() -> public_keys.PublicKey:
    try:
        return public_half(private())
    except (OSError, ValueError, TypeError) as error:
        if config().own_ssh_host_key:
            detail = f"FORKYARD_SSH_HOST_KEY is not an OpenSSH key without a passphrase: {error}."
            raise Unavailable("ssh_unavailable", detail) from None
        raise Unavailable(
            "ssh_unavailable",
            f"app/ssh_host_key in the server's data folder cannot be used: {error}. An admin can "
            "restore it, or delete it to get a new one.",
        ) from None


def public_half(private_key: bytes) -> public_keys.PublicKey:
    key = serialization.load_ssh_private_key(private_key, None).public_key()
    return public_keys.parse(key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode())
