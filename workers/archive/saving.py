"""Putting images in the store."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db.models.functions import Now

from workers.archive import seals
from workers.archive.crew import Crew, Report, batched
from workers.archive.manifests import CHUNK_SIZE, Manifest, digest_of
from workers.archive.shelf import Damaged, Shelf, claim, look_up, record_uploads
from workers.archive.spans import Span, Survey
from workers.blobs.models import Blob

# Each batch costs a commit, and is held in memory.
_BATCH = 16
_RECHECK_AFTER = timedelta(hours=1)
_ZEROS = bytes(CHUNK_SIZE)


def save(
    images: Sequence[Path],
    report: Report,
    sealed_for: str = "",
    earlier: tuple[Path, str] | None = None,
) -> list[str]:
    """Store images that nothing is writing to, and return the ids of their manifests.

    Note the ids while this is still one of the `saves_under_way`, which garbage collection spares.
    `earlier` is an image and its manifest, which something depends on. Blocks that are shared with
    it are neither read nor sent.
    """
    shelf, survey, seal = Shelf(), Survey(), seals.seal(sealed_for)
    digests: dict[Span, str] = {}
    manifest_ids: list[str] = []

    def chunks() -> Iterator[tuple[str, bytes]]:
        spans = [span for span in survey.distinct() if span not in known]
        read = crew.local(partial(_read, seal), spans)
        for number, (span, chunk) in enumerate(zip(spans, read, strict=True)):
            crew.done = number / len(spans)
            if chunk:
                digests[span] = chunk[0]
                yield chunk

    def manifests() -> Iterator[tuple[str, bytes]]:
        for image, spans in zip(images, layouts, strict=True):
            by_offset = {span.offset: digests[span] for span in spans if span in digests}
            content = Manifest(image.stat().st_size, by_offset, sealed_for=sealed_for).encode()
            manifest_ids.append(digest_of(content))
            yield manifest_ids[-1], content

    with Crew(report) as crew:
        known = set(survey.add(earlier[0])) if earlier and is_intact(earlier[1], report) else set()
        if earlier and known:
            (before,) = crew.remote(shelf.manifest, look_up([earlier[1]]))
            digests |= {s: before.chunks[s.offset] for s in known if s.offset in before.chunks}
        layouts = list(crew.local(survey.add, images))
        _keep(shelf, crew, chunks(), _BATCH, seal)
        _keep(shelf, crew, manifests(), _BATCH // 4, seals.PLAIN)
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


def _read(seal: seals.Plain, span: Span) -> tuple[str, bytes] | None:
    content = span.read()
    return None if _ZEROS.startswith(content) else (seal.digest(content), content)


def _keep(
    shelf: Shelf, crew: Crew, contents: Iterable[tuple[str, bytes]], batch: int, seal: seals.Plain
) -> None:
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
        shelf.upload(blob, content, seal)
        return blob

    for uploaded in batched(filter(None, crew.remote(upload_if_needed, claimed())), 4 * _BATCH):
        record_uploads(uploaded)
