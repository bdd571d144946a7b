"""The key by which clients know this server. It is made at first use, and then lasts."""

import os
import tempfile
from contextlib import suppress

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from forkyard.config import config
from ide.accounts import public_keys
from sandboxes.errors import Unavailable


def private() -> bytes:
    """In OpenSSH's format."""
    path = config().app_dir / "ssh_host_key"
    if not path.exists():
        made = Ed25519PrivateKey.generate().private_bytes(
            Encoding.PEM, PrivateFormat.OpenSSH, serialization.NoEncryption()
        )
        # Linked into place, so that of two processes at once only one wins.
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
            draft.write(made)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_bytes()


def public() -> public_keys.PublicKey:
    try:
        key = serialization.load_ssh_private_key(private(), None).public_key()
    except (OSError, ValueError, TypeError) as error:
        raise Unavailable(
            "ssh_unavailable",
            f"app/ssh_host_key in the server's data folder cannot be used: {error}. An admin can "
            "restore it, or delete it to get a new one.",
        ) from None
    return public_keys.parse(key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode())
