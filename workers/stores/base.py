from collections.abc import Iterator
from typing import Protocol

from sandboxes.errors import Unavailable


class Store(Protocol):
    """Objects by key. Any thread may call any method, and every failure is a Problem."""

    @property
    def url(self) -> str: ...

    def put(self, key: str, data: bytes) -> str:
        """Create or replace an object, whole and durably. Returns its stamp."""

    def get(self, key: str) -> bytes | None:
        """None if there is no such object."""

    def stamp(self, key: str) -> str | None:
        """Something that changes when the object does, or None if there is no such object."""

    def delete(self, key: str) -> None:
        """The object need not exist."""

    def pages(self, folder: str) -> Iterator[list[str]]:
        """The keys of all objects below `folder`, up to a thousand at a time."""

    def check(self) -> None:
        """Try what an archive needs, and leave nothing behind."""


def unavailable(store: str, cause: str) -> Unavailable:
    return Unavailable(
        "store_unavailable", f"The archive store ({store}) cannot be used: {cause.rstrip('.')}."
    )
