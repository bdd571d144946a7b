"""Copying images between stores, chunk by chunk. All that is copied is checked against its name."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial

from workers.archive import seals
from workers.archive.crew import Crew, Report
from workers.archive.manifests import Manifest
from workers.stores import Store


class Unreadable(Exception):
    """An object is missing or damaged."""


@dataclass(frozen=True)
class Place:
    store: Store
    key: Callable[[str], str]
    """Of the object with this digest."""

    def read(self, digest: str, seal: seals.Plain = seals.PLAIN) -> tuple[bytes, bytes]:
        """The object, and its content."""
        # The first failure may be the network's doing.
        for _ in range(2):
            packed = self.store.get(self.key(digest))
            content = seal.unpack(packed) if packed else None
            if packed and content is not None and seal.digest(content) == digest:
                return packed, content
        fault = "is missing" if packed is None else "does not match its hash"
        raise Unreadable(f"{self.store.url}/{self.key(digest)} {fault}")

    def manifest(self, digest: str) -> Manifest:
        return Manifest.decode(self.read(digest)[1])


@dataclass
class Transfer:
    source: Place
    target: Place
    there: Collection[str] = ()
    """The digests that the target has already."""
    doubts: bool = False
    """Whether to read those too, and replace any that is damaged."""
    copied: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Sizes and stamps, by digest."""
    _settled: set[str] = field(default_factory=set)

    def copy(self, images: Iterable[str], report: Report) -> dict[str, str]:
        """Returns the images that cannot be read, each with the reason."""
        images, unreadable = sorted(images), {}
        with Crew(report) as crew:
            for number, image in enumerate(images):
                try:
                    manifest = self._manifest(image)
                    chunks = set(manifest.chunks.values()) - self._settled
                    copy = partial(self._copy, seal=seals.seal(manifest.sealed_for))
                    for count, _ in enumerate(crew.remote(copy, chunks)):
                        crew.done = (number + count / len(chunks)) / len(images)
                    self._copy(image, seals.PLAIN)
                except Unreadable as reason:
                    unreadable[image] = str(reason)
        return unreadable

    def _manifest(self, image: str) -> Manifest:
        try:
            return self.source.manifest(image)
        except Unreadable:
            if image not in self.there:
                raise
            return self.target.manifest(image)

    def _copy(self, digest: str, seal: seals.Plain) -> None:
        if digest not in self._settled and not self._is_there(digest, seal):
            packed, _ = self.source.read(digest, seal)
            stamp = self.target.store.put(self.target.key(digest), packed)
            self.copied[digest] = len(packed), stamp
        self._settled.add(digest)

    def _is_there(self, digest: str, seal: seals.Plain) -> bool:
        if digest in self.there and self.doubts:
            try:
                self.target.read(digest, seal)
            except Unreadable:
                return False
        return digest in self.there
