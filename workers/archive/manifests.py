"""The archive's format: what an image is made of, and how that is written down."""

import hashlib
import json
from dataclasses import dataclass

from forkyard.config import MIB
from sandboxes.errors import Problem

# Smaller chunks cost more requests. Larger ones cost a fork more room for each small change.
CHUNK_SIZE = 2 * MIB
_FORMAT = {"version": 1, "hash": "sha256", "codec": "zstd"}
_SEALED_FORMAT = {"version": 2, "hash": "hmac-sha256", "codec": "zstd+aes-256-gcm"}


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Manifest:
    size: int
    chunks: dict[int, str]
    """Digests by offset. The rest of the image is zeros."""
    chunk_size: int = CHUNK_SIZE
    sealed_for: str = ""
    """Whose keys name and encrypt the chunks, if anybody's do."""

    def length_at(self, offset: int) -> int:
        return min(self.chunk_size, self.size - offset)

    def encode(self) -> bytes:
        chunks = sorted(self.chunks.items())
        head = _SEALED_FORMAT | {"sealed_for": self.sealed_for} if self.sealed_for else _FORMAT
        fields = head | {"size": self.size, "chunk_size": self.chunk_size, "chunks": chunks}
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Manifest":
        fields = json.loads(content)
        sealed_for = fields.get("sealed_for", "")
        for name, known in (_SEALED_FORMAT if sealed_for else _FORMAT).items():
            if fields.get(name) != known:
                raise Problem(
                    "archive_format_unknown",
                    f"The archive's manifest has {name} {fields.get(name)}, and this release reads "
                    f"{name} {known}. Run the release that wrote it, or a later one.",
                )
        return cls(fields["size"], dict(fields["chunks"]), fields["chunk_size"], sealed_for)
