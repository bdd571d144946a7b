"""Content by its digest: a row in the database, and a compressed object in the store."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db import transaction
from django.db.models.functions import Now

from sandboxes.errors import Problem
from sandboxes.models import Host, Operation
from workers import stores
from workers.archive.crew import batched
from workers.archive.manifests import Manifest
from workers.archive.seals import PLAIN, Plain
from workers.blobs.models import Blob, Installation

_LOOKUP_BATCH = 500


class Damaged(Problem):
    def __init__(self, finding: str) -> None:
        super().__init__(
            "archive_damaged",
            f"The archive is damaged: {finding}. Ask an admin to put it back from a backup of "
            "the store, or restore another checkpoint.",
        )


class Shelf:
    """The store's side. Its methods never use the database, so any thread may call them."""

    def __init__(self) -> None:
        self.store = stores.current()
        self.folder = Installation.current().name

    def key(self, blob: Blob) -> str:
        return f"{self.folder}/{blob.digest[:2]}/{blob.digest}-{blob.generation}"

    @staticmethod
    def digest_in(key: str) -> str:
        return key.rpartition("/")[2].partition("-")[0]

    def holds(self, blob: Blob) -> bool:
        """Whether the object is as it was uploaded, as far as the store says."""
        return bool(blob.stamp) and self.store.stamp(self.key(blob)) == blob.stamp

    def upload(self, blob: Blob, content: bytes, seal: Plain = PLAIN) -> None:
        packed = seal.pack(content)
        blob.size, blob.stamp = len(packed), self.store.put(self.key(blob), packed)

    def download(self, blob: Blob, what: str, seal: Plain = PLAIN) -> bytes:
        if not blob.generation:
            raise Damaged(f"{what}, {blob.digest}, is missing from the database")
        # The first failure may be the network's doing.
        for _ in range(2):
            packed = self.store.get(self.key(blob))
            content = seal.unpack(packed) if packed else None
            if content is not None and seal.digest(content) == blob.digest:
                return content
        fault = "is missing" if packed is None else "does not match its hash"
        raise Damaged(f"{what}, {self.store.url}/{self.key(blob)}, {fault}")

    def manifest(self, blob: Blob) -> Manifest:
        return Manifest.decode(self.download(blob, "its manifest"))


def look_up(digests: Iterable[str]) -> Iterator[Blob]:
    """One for each digest, in order. One that has no row has no generation."""
    for batch in batched(digests, _LOOKUP_BATCH):
        rows = Blob.objects.in_bulk(batch)
        yield from (rows.get(digest) or Blob(digest=digest, generation="") for digest in batch)


def saves_under_way() -> list[datetime]:
    """When each began, and the present, by the database's clock. A start may turn into a move."""
    kinds = (Operation.Kind.ARCHIVE, Operation.Kind.START)
    operations = Operation.objects.filter(kind__in=kinds, finished_at=None)
    return [
        Installation.objects.values_list(Now(), flat=True).get(),
        *operations.values_list("created_at", flat=True),
        *filter(None, Host.objects.values_list("saving_since", flat=True)),
    ]


def claim(digests: Collection[str]) -> dict[str, Blob]:
    """Rows for these, which garbage collection spares until the current archive has ended."""
    # Even if the clock has been set back since that archive began.
    used_at = max(saves_under_way())
    # Writers that lock rows in one order cannot deadlock.
    rows = [Blob(digest=digest, used_at=used_at) for digest in sorted(digests)]
    Blob.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["digest"], update_fields=["used_at"]
    )
    return Blob.objects.in_bulk(digests)


@transaction.atomic
def record_uploads(blobs: Iterable[Blob]) -> None:
    for blob in sorted(blobs, key=lambda blob: blob.digest):
        Blob.objects.filter(pk=blob.pk).update(size=blob.size, stamp=blob.stamp)
