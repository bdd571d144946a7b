"""The archive's format: what an image is made of, and how that is written down."""

import hashlib
import json
from dataclasses import dataclass

from forkyard.config import MIB
from sandboxes.errors import Problem

# Smaller chunks cost more requests. Larger ones cost a fork more room for each small change.
CHUNK_SIZE = 2 * MIB
_FORMAT = {"version": 1, "hash": "sha256", "codec": "zstd"}


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Manifest:
    size: int
    chunks: dict[int, str]
    """Digests by offset. The rest of the image is zeros."""
    chunk_size: int = CHUNK_SIZE

    def length_at(self, offset: int) -> int:
        return min(self.chunk_size, self.size - offset)

    def encode(self) -> bytes:
        chunks = sorted(self.chunks.items())
        fields = _FORMAT | {"size": self.size, "chunk_size": self.chunk_size, "chunks": chunks}
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Manifest":
        fields = json.loads(content)
        for name, known in _FORMAT.items():
            if fields.get(name) != known:
                raise Problem(
                    "archive_format_unknown",
                    f"The archive's manifest has {name} {fields.get(name)}, and this release reads "
                    f"{name} {known}. Run the release that wrote it, or a later one.",
                )
        return cls(fields["size"], dict(fields["chunks"]), fields["chunk_size"])
