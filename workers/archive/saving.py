"""Putting images in the store."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from django.db.models.functions import Now

from workers.archive.crew import Crew, Report, batched
from workers.archive.manifests import CHUNK_SIZE, Manifest, digest_of
from workers.archive.shelf import Damaged, Shelf, claim, look_up, record_uploads
from workers.archive.spans import Span, Survey
from workers.blobs.models import Blob

# Each batch costs a commit, and is held in memory.
_BATCH = 16
_RECHECK_AFTER = timedelta(hours=1)
_ZEROS = bytes(CHUNK_SIZE)


def save(images: Sequence[Path], report: Report) -> list[str]:
    """Store images that nothing is writing to, and return the ids of their manifests.

    Call it within an ARCHIVE operation, and note the ids before that finishes: until then, the
    operation is what keeps garbage collection away.
    """
    shelf, survey = Shelf(), Survey()
    digests: dict[Span, str] = {}
    manifest_ids: list[str] = []

    def chunks() -> Iterator[tuple[str, bytes]]:
        spans = survey.distinct()
        for number, (span, chunk) in enumerate(zip(spans, crew.local(_read, spans), strict=True)):
            crew.done = number / len(spans)
            if chunk:
                digests[span] = chunk[0]
                yield chunk

    def manifests() -> Iterator[tuple[str, bytes]]:
        for image, spans in zip(images, layouts, strict=True):
            by_offset = {span.offset: digests[span] for span in spans if span in digests}
            content = Manifest(image.stat().st_size, by_offset).encode()
            manifest_ids.append(digest_of(content))
            yield manifest_ids[-1], content

    with Crew(report) as crew:
        layouts = list(crew.local(survey.add, images))
        _keep(shelf, crew, chunks(), _BATCH)
        _keep(shelf, crew, manifests(), _BATCH // 4)
    Blob.objects.filter(pk__in=manifest_ids).update(checked_at=Now())
    return manifest_ids


def is_intact(manifest_id: str, report: Report) -> bool:
    """Whether the store still has this archive. Its chunks are asked after at most hourly."""
    if not manifest_id:
        return False
    shelf, row = Shelf(), Blob.objects.filter(pk=manifest_id)
    with Crew(report) as crew:
        if not all(crew.remote(shelf.holds, look_up([manifest_id]))):
            return False
        if row.filter(checked_at__gt=Now() - _RECHECK_AFTER).exists():
            return True
        try:
            (manifest,) = crew.remote(shelf.manifest, look_up([manifest_id]))
        except Damaged:
            return False
        if not all(crew.remote(shelf.holds, look_up(set(manifest.chunks.values())))):
            return False
    row.update(checked_at=Now())
    return True


def _read(span: Span) -> tuple[str, bytes] | None:
    content = span.read()
    return None if _ZEROS.startswith(content) else (digest_of(content), content)


def _keep(shelf: Shelf, crew: Crew, contents: Iterable[tuple[str, bytes]], batch: int) -> None:
    """Upload whatever the store lacks or has changed. That also heals the archives sharing it."""

    def claimed() -> Iterator[tuple[Blob, bytes]]:
        seen: set[str] = set()
        for some in batched(contents, batch):
            new = {digest: content for digest, content in some if digest not in seen}
            seen.update(new)
            some.clear()
            for digest, blob in claim(new).items():
                yield blob, new.pop(digest)

    def upload_if_needed(item: tuple[Blob, bytes]) -> Blob | None:
        blob, content = item
        if shelf.holds(blob):
            return None
        shelf.upload(blob, content)
        return blob

    for uploaded in batched(filter(None, crew.remote(upload_if_needed, claimed())), 4 * _BATCH):
        record_uploads(uploaded)
