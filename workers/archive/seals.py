"""How content is named and packed. Memory is sealed, because it holds secrets that no disk does."""

import hmac
import os

import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from forkyard.config import MIB
from sandboxes.sealing import derived_key
from workers.archive.manifests import digest_of

_LARGEST_CONTENT = 256 * MIB
_NONCE_BYTES = 12


class Plain:
    sealed_for = ""

    def digest(self, content: bytes) -> str:
        return digest_of(content)

    def pack(self, content: bytes) -> bytes:
        return zstandard.compress(content)

    def unpack(self, packed: bytes) -> bytes | None:
        """None if it is damaged."""
        try:
            is_plausible = zstandard.frame_content_size(packed) <= _LARGEST_CONTENT
            return zstandard.decompress(packed) if is_plausible else None
        except zstandard.ZstdError:
            return None


class Sealed(Plain):
    """Under one owner's keys. Equal content has another name for each owner."""

    def __init__(self, sealed_for: str) -> None:
        self.sealed_for = sealed_for
        self._naming_key = derived_key(f"memory names of {sealed_for}")
        self._cipher = AESGCM(derived_key(f"memory of {sealed_for}"))

    def digest(self, content: bytes) -> str:
        return hmac.digest(self._naming_key, content, "sha256").hex()

    def pack(self, content: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, super().pack(content), None)

    def unpack(self, packed: bytes) -> bytes | None:
        try:
            opened = self._cipher.decrypt(packed[:_NONCE_BYTES], packed[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):
            return None
        return super().unpack(opened)


PLAIN = Plain()


def seal(sealed_for: str) -> Plain:
    return Sealed(sealed_for) if sealed_for else PLAIN
